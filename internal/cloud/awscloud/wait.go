package awscloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// notYetError is what a polled function returns to be called again. It says what is being waited for.
type notYetError struct{ error }

func (n notYetError) Unwrap() error { return n.error }

func notYetf(format string, args ...any) error { return notYetError{fmt.Errorf(format, args...)} }

// poll calls check until it returns anything but notYetError, or the context ends.
func poll(ctx context.Context, check func() error) error {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, 15*time.Second
	start := time.Now()
	var waiting notYetError
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := check()
		if err == nil || !errors.As(err, &waiting) {
			return struct{}{}, backoff.Permanent(err)
		}
		tflog.Info(ctx, "Waiting for AWS", map[string]any{"reason": waiting.Error(), "elapsed": time.Since(start).Round(time.Second).String()})
		return struct{}{}, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(0))
	if err != nil && ctx.Err() != nil && waiting.error != nil {
		return fmt.Errorf("stopped waiting after %s while %s: %w", time.Since(start).Round(time.Second), waiting.Error(), ctx.Err())
	}
	return err
}

// pollBriefly repeats a call for as long as a new thing may need to show up, and then gives its last answer.
func pollBriefly(ctx context.Context, patience time.Duration, call func() error, passing func(error) bool) error {
	start := time.Now()
	return poll(ctx, func() error {
		err := call()
		if err != nil && passing(err) && time.Since(start) < patience {
			return notYetError{err}
		}
		return err
	})
}

// consistencyLag is how long a thing that was just created may go unfound.
const consistencyLag = 2 * time.Second

// settle waits until an object's status stops changing.
func (c *Client) settle(ctx context.Context, ref pcs.Ref) (object pcs.Object, err error) {
	err = poll(ctx, func() (err error) {
		object, err = c.fetchObject(ctx, ref)
		if err == nil && object.Status.Busy() {
			return notYetf("%s is %s", object.Label(), object.Status)
		}
		return err
	})
	return object, err
}

// awaitSuccess waits for the outcome of a create or update.
func (c *Client) awaitSuccess(ctx context.Context, ref pcs.Ref) error {
	return pollBriefly(ctx, consistencyLag, func() error {
		object, err := c.settle(ctx, ref)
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
	return poll(ctx, func() error {
		err := explain(call())
		if !hasCode(err, codeConflict, codeQuota) {
			return err
		}
		if objects, listErr := c.fetchNeighbours(ctx, clusterID); listErr == nil {
			if i := slices.IndexFunc(objects, isBusy); i >= 0 {
				return notYetf("%s is %s (%w)", objects[i].Label(), objects[i].Status, err)
			}
		}
		if idle++; idle <= idleRetries {
			return notYetError{err}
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
