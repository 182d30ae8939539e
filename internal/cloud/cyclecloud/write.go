package cyclecloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Write creates or changes one array.
type Write struct {
	Cluster string
	nodearray.Change
	// Approve sees the cluster and the import just before it is sent. Its error stops the write.
	Approve func(live nodearray.Snapshot, draft *nodearray.Draft) error
}

// Written is the outcome of a Write. It counts even beside an error.
type Written struct {
	// Imported is set unless the import surely had no effect.
	Imported bool
	// Changed is set when the array is new, or its record differs from before.
	Changed bool
	// Running is set when the cluster is started.
	Running bool
	// Collateral reports other arrays that changed.
	Collateral []rule.Finding
}

// Put imports the template with the array in it, verifies the result, and
// activates the array if the cluster runs. It never creates or starts a cluster.
func (c *Client) Put(ctx context.Context, w Write) (Written, error) {
	unlock, err := c.lock(ctx, w.Cluster)
	if err != nil {
		return Written{}, err
	}
	defer unlock()

	// A forced import of an unknown name would create a cluster, so this read comes first.
	before, err := c.readStatus(ctx, w.Cluster)
	if err != nil {
		return Written{}, err
	}
	written, after, err := c.reimport(ctx, w, before)
	if err != nil {
		return written, err
	}
	_, existed := before.Array(w.Definition.Name)
	if live, _ := after.Array(w.Definition.Name); after.Started && (!existed || live.AwaitsActivation()) {
		err = c.activate(ctx, w.Cluster, w.Definition.Name)
	}
	return written, err
}

// reimport needs the cluster's lock.
func (c *Client) reimport(ctx context.Context, w Write, before *nodearray.Status) (Written, *nodearray.Status, error) {
	parameters, err := c.readParameters(ctx, w.Cluster)
	if err != nil {
		return Written{}, nil, err
	}
	before, err = c.survey(ctx, w.Cluster, before)
	if err != nil {
		return Written{}, nil, err
	}
	live := nodearray.Snapshot{Status: before, Parameters: parameters, Secrets: c.Secrets(w.Cluster)}
	draft, err := nodearray.NewDraft(w.Change, live)
	if err != nil {
		return Written{}, nil, err
	}
	if err := w.Approve(live, draft); err != nil {
		return Written{}, nil, err
	}

	tflog.Info(ctx, fmt.Sprintf("CycleCloud: importing cluster %q with %s", w.Cluster, w.Definition.Label()))
	importErr := c.importCluster(ctx, w.Cluster, draft)
	// Only a read tells what happened, whatever the import answered.
	after, err := c.readStatus(ctx, w.Cluster)
	if err == nil {
		after, err = c.survey(ctx, w.Cluster, after)
	}
	if err != nil {
		return Written{Imported: true}, nil, errors.Join(importErr, fmt.Errorf("the import may have taken effect, but reading it back failed: %w", err))
	}
	array, _ := after.Array(w.Definition.Name)
	refused, isRefusal := errors.AsType[*RefusedError](importErr)
	written := Written{
		Imported:   array.Owner() == w.Definition.Owner || !isRefusal || refused.Status >= http.StatusInternalServerError,
		Changed:    draft.Changed(after),
		Running:    after.Started,
		Collateral: draft.Collateral(after),
	}
	if importErr != nil {
		return written, after, importErr
	}
	c.mu.Lock()
	c.imported[w.Cluster] = w.Template
	c.mu.Unlock()
	if err := draft.Verify(after); err != nil || len(written.Collateral) > 0 {
		return written, after, err
	}
	again, err := draft.Learn(after)
	if again && err == nil {
		err = c.importCluster(ctx, w.Cluster, draft)
	}
	return written, after, err
}

// lastImported returns the template that this run last imported into a cluster, or nil.
func (c *Client) lastImported(cluster string) *cctemplate.Cluster {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.imported[cluster]
}

func (c *Client) importCluster(ctx context.Context, cluster string, draft *nodearray.Draft) error {
	c.guard(draft.Parameters)
	values := make(map[string]json.RawMessage, len(draft.Parameters))
	for _, parameter := range draft.Parameters {
		values[parameter.Name] = parameter.Value
	}
	encoded, err := json.Marshal(values)
	if err != nil {
		return errors.New("the cluster's parameters cannot be encoded as JSON")
	}
	form := url.Values{
		"cluster":           {draft.Cluster.Template().String()},
		"template":          {draft.Cluster.Name()},
		"force":             {"true"},
		"parameters":        {string(encoded)},
		"parameters_format": {"json"},
		"source":            {"standard"},
	}
	return c.call(ctx, request{
		method: http.MethodPost, path: "/cloud/api/import_cluster/" + url.PathEscape(cluster),
		contentType: "application/x-www-form-urlencoded", body: form.Encode(),
	})
}

// activate starts a started cluster again, which makes a new array usable.
func (c *Client) activate(ctx context.Context, cluster, name string) error {
	tflog.Info(ctx, fmt.Sprintf("CycleCloud: activating nodearray %q", name))
	err := c.call(ctx, request{
		method: http.MethodPost, path: "/cloud/actions/startcluster/" + url.PathEscape(cluster),
		query: url.Values{"wait_time": {"30"}, "recursive": {"false"}, "test_mode": {"false"}},
	})
	if err != nil {
		return fmt.Errorf("the array is imported, but activating it failed: %w", err)
	}
	return poll.Until(ctx, func() error {
		status, err := c.readStatus(ctx, cluster)
		if err != nil {
			return fmt.Errorf("waiting for nodearray %q to be activated: %w", name, err)
		}
		if live, _ := status.Array(name); status.Started && live.AwaitsActivation() {
			return poll.NotYet("nodearray %q is NotActivated", name)
		}
		return nil
	})
}
