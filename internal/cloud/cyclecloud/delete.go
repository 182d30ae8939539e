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

var errStale = errors.New("the template in state has gone stale")

// Delete terminates an array's nodes and removes its definition or, failing that,
// disables it. Template is nil for an array that was imported and never written.
func (c *Client) Delete(ctx context.Context, cluster string, template *cctemplate.Cluster, definition nodearray.Definition) (Deleted, error) {
	status, err := c.readStatus(ctx, cluster)
	if errors.Is(err, ErrNoCluster) {
		return Deleted{Fate: Absent}, nil
	}
	if err != nil {
		return Deleted{}, err
	}
	live, exists := status.Array(definition.Name)
	if exists && live.OwnedByAnother(definition.Owner) {
		return Deleted{Fate: Foreign}, nil
	}
	// The wait is long, so other arrays' writes go on meanwhile.
	if err := c.drain(ctx, cluster, definition.Name); err != nil || !exists || live.Retired() {
		return Deleted{Fate: Absent}, err
	}
	deleted, err := c.removeOrDisable(ctx, cluster, template, definition)
	deleted.Running = status.Started
	if err == nil && deleted.Fate != Foreign {
		// Until now the autoscaler could start new nodes.
		err = c.drain(ctx, cluster, definition.Name)
	}
	return deleted, err
}

func (c *Client) removeOrDisable(ctx context.Context, cluster string, template *cctemplate.Cluster, definition nodearray.Definition) (Deleted, error) {
	unlock, err := c.lock(ctx, cluster)
	if err != nil {
		return Deleted{}, err
	}
	defer unlock()

	status, err := c.readStatus(ctx, cluster)
	if err != nil {
		return Deleted{}, err
	}
	if live, _ := status.Array(definition.Name); live.OwnedByAnother(definition.Owner) {
		return Deleted{Fate: Foreign}, nil
	}
	if status, err = c.remove(ctx, cluster, definition.Name); err != nil {
		return Deleted{}, err
	}
	if _, remains := status.Array(definition.Name); !remains {
		return Deleted{Fate: Removed}, nil
	}
	if template == nil {
		return Deleted{Fate: Remains, Obstacle: errors.New("the state holds no template, since the array was imported and never applied")}, nil
	}
	definition.Retired = true
	return c.disable(ctx, Write{Cluster: cluster, Template: template, Definition: definition, Approve: refuseStale}, status)
}

// refuseStale holds whatever `checks` says: a destroy never changes another array.
func refuseStale(_ nodearray.Snapshot, stale []rule.Finding) error {
	if len(stale) > 0 {
		return fmt.Errorf("%w. %s", errStale, stale[0].Detail)
	}
	return nil
}

// disable fails only where trying again could help.
func (c *Client) disable(ctx context.Context, w Write, before *nodearray.Status) (Deleted, error) {
	written, after, err := c.reimport(ctx, w, before)
	deleted := Deleted{Fate: Disabled, Collateral: written.Collateral}
	switch {
	case errors.Is(err, nodearray.ErrNotHeld):
		if live, _ := after.Array(w.Definition.Name); live.Disabled() {
			return deleted, nil
		}
	case errors.Is(err, errStale), refusedWith(err, http.StatusBadRequest, http.StatusUnprocessableEntity):
		// The template is the one in state, which a destroy cannot edit.
	default:
		return deleted, err
	}
	deleted.Fate, deleted.Obstacle = Remains, err
	return deleted, nil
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
