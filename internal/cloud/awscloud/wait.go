package awscloud

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// consistencyLag is how long a thing that was just created may go unfound.
const consistencyLag = 2 * time.Second

// waitStable waits until an object's status stops changing.
func (c *Client) waitStable(ctx context.Context, ref pcs.Ref) (object pcs.Object, err error) {
	err = poll.Until(ctx, func() (err error) {
		object, err = c.fetchObject(ctx, ref)
		if err == nil && object.Status.Busy() {
			return poll.NotYet("%s is %s", object.Label(), object.Status)
		}
		return err
	})
	return object, err
}

// waitActive waits for the outcome of a create or update.
func (c *Client) waitActive(ctx context.Context, ref pcs.Ref) error {
	return poll.Retry(ctx, consistencyLag, func() error {
		object, err := c.waitStable(ctx, ref)
		if err == nil && object.Status.Failed() {
			return failure(object)
		}
		return err
	}, isNotFound)
}

// idleRetries is how often a conflict is retried when no operation can be seen to cause it.
const idleRetries = 3

// write makes a call that PCS may refuse because of another operation. The same
// errors also have lasting causes, so it waits only while something is busy.
func (c *Client) write(ctx context.Context, clusterID string, call func() error) error {
	idle := 0
	return poll.Until(ctx, func() error {
		err := explain(call())
		if !hasCode(err, codeConflict, codeQuota) {
			return err
		}
		if objects, listErr := c.fetchNeighbours(ctx, clusterID); listErr == nil {
			if i := slices.IndexFunc(objects, isBusy); i >= 0 {
				return poll.NotYet("%s is %s (%w)", objects[i].Label(), objects[i].Status, err)
			}
		}
		idle++
		if idle <= idleRetries {
			return poll.NotYet("%w", err)
		}
		return err
	})
}

func isBusy(object pcs.Object) bool { return object.Status.Busy() }

// fetchNeighbours lists a cluster and its children or, given no cluster, all clusters.
func (c *Client) fetchNeighbours(ctx context.Context, clusterID string) ([]pcs.Object, error) {
	if clusterID == "" {
		return c.fetchList(ctx, pcs.Ref{Kind: pcs.KindCluster})
	}
	cluster, clusterErr := c.fetchObject(ctx, pcs.ClusterRef(clusterID))
	groups, groupsErr := c.fetchList(ctx, pcs.Ref{Kind: pcs.KindGroup, Cluster: clusterID})
	queues, queuesErr := c.fetchList(ctx, pcs.Ref{Kind: pcs.KindQueue, Cluster: clusterID})
	return slices.Concat([]pcs.Object{cluster}, groups, queues), errors.Join(clusterErr, groupsErr, queuesErr)
}
