package cyclecloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Fate is what became of an array that was to be deleted.
type Fate int

// The fates. No source shows a server deleting a definition, hence the last two.
const (
	// Absent: there was nothing to delete.
	Absent Fate = iota
	// Foreign: another resource has taken the array over, so it was left alone.
	Foreign
	Removed
	// Disabled: the definition remains, and can start no node.
	Disabled
	// Remains: its nodes are terminated, but it could not be disabled.
	Remains
)

// Deleted is the outcome of Delete.
type Deleted struct {
	Fate    Fate
	Running bool
	// Obstacle says why the array Remains.
	Obstacle error
	// Collateral reports other arrays that changed as this one was disabled.
	Collateral []rule.Finding
}

// Delete disables an array, so that its autoscaler replaces no node, terminates its nodes, and asks the server to
// remove its definition. Template is nil for an array that was imported and never written.
func (c *Client) Delete(ctx context.Context, cluster string, template *cctemplate.Cluster, definition nodearray.Definition) (Deleted, error) {
	deleted, err := c.disable(ctx, cluster, template, definition)
	if errors.Is(err, ErrNoCluster) {
		return Deleted{Fate: Absent}, nil
	}
	if err != nil || deleted.Fate == Foreign {
		return deleted, err
	}
	// The wait is long, so other arrays' writes go on meanwhile.
	if err := c.drain(ctx, cluster, definition.Name, deleted.Fate != Remains); err != nil || deleted.Fate == Absent {
		return deleted, err
	}
	removed, err := c.removeIfOurs(ctx, cluster, definition)
	if !removed && err == nil && needsTheUser(deleted.Obstacle) {
		return deleted, fmt.Errorf("its nodes are terminated, but it can be neither removed nor disabled: %w", deleted.Obstacle)
	}
	if !removed {
		return deleted, err
	}
	if deleted.Fate == Remains {
		// Until now the autoscaler could start new nodes.
		err = c.drain(ctx, cluster, definition.Name, true)
	}
	deleted.Fate, deleted.Obstacle = Removed, nil
	return deleted, err
}

// needsTheUser reports whether a right or a secret is lacking. A server that removes the definition needs neither.
func needsTheUser(err error) bool {
	return errors.Is(err, nodearray.ErrParameters) || refusedWith(err, http.StatusForbidden)
}

// disable imports the array with no room for a node. It fails only where trying again could help.
func (c *Client) disable(ctx context.Context, cluster string, template *cctemplate.Cluster, definition nodearray.Definition) (Deleted, error) {
	unlock, err := c.lock(ctx, cluster)
	if err != nil {
		return Deleted{}, err
	}
	defer unlock()

	before, err := c.readStatus(ctx, cluster)
	if err != nil {
		return Deleted{}, err
	}
	// Another array of this run may have upgraded the cluster since the state was written.
	if latest := c.lastImported(cluster); latest != nil && template != nil && definition.FitsInto(latest) {
		template = latest
	}
	deleted := Deleted{Fate: Disabled, Running: before.Started}
	switch live, exists := before.Array(definition.Name); {
	case !exists:
		return Deleted{Fate: Absent}, nil
	case live.OwnedByAnother(definition.Owner):
		return Deleted{Fate: Foreign}, nil
	case live.Disabled():
		return deleted, nil
	case template == nil:
		deleted.Fate, deleted.Obstacle = Remains, errors.New("the state holds no template, since the array was imported and never applied")
		return deleted, nil
	}

	definition.Retired = true
	var harm error
	written, after, err := c.reimport(ctx, Write{
		Cluster: cluster,
		Change:  nodearray.Change{Template: template, Definition: definition},
		Approve: func(_ nodearray.Snapshot, draft *nodearray.Draft) error {
			harm = draft.Harmless()
			return harm
		},
	}, before)
	deleted.Collateral = written.Collateral
	switch {
	case errors.Is(err, nodearray.ErrNotHeld):
		if live, _ := after.Array(definition.Name); live.Disabled() {
			return deleted, nil
		}
	case harm != nil, refusedWith(err, http.StatusBadRequest, http.StatusUnprocessableEntity):
		// The template is the one in state, which a destroy cannot edit.
	case needsTheUser(err):
	default:
		return deleted, err
	}
	deleted.Fate, deleted.Obstacle = Remains, err
	return deleted, nil
}

// removeIfOurs reports whether the definition is gone. Another resource may have taken it over while it drained.
func (c *Client) removeIfOurs(ctx context.Context, cluster string, definition nodearray.Definition) (bool, error) {
	unlock, err := c.lock(ctx, cluster)
	if err != nil {
		return false, err
	}
	defer unlock()

	status, err := c.readStatus(ctx, cluster)
	if err != nil {
		return false, err
	}
	if live, _ := status.Array(definition.Name); live.OwnedByAnother(definition.Owner) {
		return false, nil
	}
	status, err = c.remove(ctx, cluster, definition.Name)
	if err != nil {
		return false, err
	}
	_, remains := status.Array(definition.Name)
	return !remains, nil
}

// remove asks the server to drop a definition as it would a node, and returns the status afterwards.
func (c *Client) remove(ctx context.Context, cluster, name string) (*nodearray.Status, error) {
	nodes, err := c.nodes(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// An array called "htc-1" must not remove the first node of "htc".
	if slices.ContainsFunc(nodes, func(n node) bool { return !n.IsArray && strings.EqualFold(n.Name, name) }) {
		return c.readStatus(ctx, cluster)
	}
	// The records of terminated nodes go first, in case they hold the definition.
	selectors := []selector{{Names: []string{name}}}
	if spent := ids(nodes, func(n node) bool { return n.belongsTo(name) && n.isOff() }); len(spent) > 0 {
		selectors = slices.Insert(selectors, 0, selector{IDs: spent})
	}
	accepted := false
	for _, chosen := range selectors {
		err := c.manageNodes(ctx, cluster, "remove", chosen)
		if _, refused := errors.AsType[*RefusedError](err); err != nil && !refused && !errors.Is(err, errNodeRefused) {
			return nil, err
		}
		accepted = err == nil
	}

	const looksAfterAcceptance = 5
	var status *nodearray.Status
	looks := 0
	err = poll.Until(ctx, func() (err error) {
		status, err = c.readStatus(ctx, cluster)
		if err != nil {
			return fmt.Errorf("waiting for nodearray %q to go: %w", name, err)
		}
		looks++
		if _, listed := status.Array(name); listed && accepted && looks < looksAfterAcceptance {
			return poll.NotYet("nodearray %q is still listed", name)
		}
		return nil
	})
	return status, err
}
