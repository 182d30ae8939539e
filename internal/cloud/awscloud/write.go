package awscloud

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// recoveryTime is how long a create that got no answer may look for its object, even after an interrupt.
const recoveryTime = 5 * time.Second

// create makes an object and waits until it is ready. If the object came into
// being it is returned, also with an error, so that the caller can record it.
func (c *Client) create(ctx context.Context, wanted pcs.Object, send func(context.Context) (pcs.Object, error)) (pcs.Object, error) {
	if err := c.waitNameFree(ctx, byName(wanted)); err != nil {
		return pcs.Object{}, err
	}
	var made pcs.Object
	sending, uncertain := trackUncertainty(ctx)
	err := c.write(ctx, wanted.ClusterID, func() (err error) {
		made, err = send(sending)
		return err
	})
	if err != nil && uncertain.Load() {
		made, err = c.recoverCreate(ctx, byName(wanted), err)
	}
	if made.ID == "" {
		return pcs.Object{}, err
	}
	defer c.forget(made)
	return made, c.waitActive(ctx, made.Ref())
}

func (c *Client) waitNameFree(ctx context.Context, ref pcs.Ref) error {
	return poll.Until(ctx, func() error {
		holder, err := c.fetchObject(ctx, ref)
		switch {
		case errors.Is(err, ErrNotFound):
			return nil
		case err != nil:
			return err
		case holder.Status == pcs.StatusDeleting:
			return poll.NotYet("an earlier %s is %s", holder.Label(), holder.Status)
		default:
			return fmt.Errorf("%s already exists. Choose another name, or import it with the id %s", holder.Label(), holder.ARN)
		}
	})
}

// recoverCreate looks for the object of an unanswered create. The name was free just before, so what holds it now is ours.
func (c *Client) recoverCreate(ctx context.Context, ref pcs.Ref, cause error) (pcs.Object, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recoveryTime)
	defer cancel()
	// The call may still be on its way, and what spoiled its reply may spoil a read too.
	var made pcs.Object
	err := poll.Retry(ctx, consistencyLag, func() (err error) {
		made, err = c.fetchObject(ctx, ref)
		return err
	}, func(error) bool { return true })
	switch {
	case err == nil:
		return made, nil
	case errors.Is(err, ErrNotFound):
		return pcs.Object{}, cause
	default:
		return pcs.Object{}, fmt.Errorf("%w. PCS may have created %s all the same: if so, import or delete it", cause, ref.Label())
	}
}

// exclusively runs a change to an object, given by ids, once this process's
// other changes and any operation in the cloud are over.
func (c *Client) exclusively(ctx context.Context, ref pcs.Ref, change func() error) error {
	release, err := c.lock(ctx, lockID(ref))
	if err != nil {
		return err
	}
	defer release()
	object, err := c.waitStable(ctx, ref)
	if err != nil {
		return err
	}
	defer c.forget(object)
	return change()
}

// lock keeps this process's writes to one object apart. Against other
// processes there is only PCS's ConflictException, which is retried.
func (c *Client) lock(ctx context.Context, id string) (release func(), err error) {
	if release, err = c.locks.Acquire(ctx, id); err != nil {
		return nil, fmt.Errorf("waiting for another change to %s: %w", id, err)
	}
	return release, nil
}

func lockID(ref pcs.Ref) string {
	if ref.Kind == pcs.KindCluster {
		return ref.Cluster
	}
	return ref.Child
}

// update sends one update and waits for its outcome.
func (c *Client) update(ctx context.Context, object pcs.Object, send func() error) error {
	if err := c.write(ctx, object.Ref().Cluster, send); err != nil {
		return err
	}
	return c.waitActive(ctx, object.Ref())
}

// remove deletes an object and waits until it is gone. It gives ErrNotFound for one that was not there to begin with.
func (c *Client) remove(ctx context.Context, ref pcs.Ref, prepare, send func() error) error {
	return c.exclusively(ctx, ref, func() error {
		if err := prepare(); err != nil {
			return err
		}
		if err := c.write(ctx, ref.Cluster, send); err != nil && !hasCode(err, codeNotFound) {
			return err
		}
		return poll.Retry(ctx, consistencyLag, func() error {
			object, err := c.waitStable(ctx, ref)
			if err == nil {
				return failure(object)
			}
			return IgnoreNotFound(err)
		}, func(err error) bool { return errorCode(err) == "" })
	})
}

func nothingToPrepare() error { return nil }

// rolledBack catches an update that PCS undid without a failed status.
func rolledBack(after pcs.Object, tookEffect bool) error {
	if !tookEffect && len(after.Errors) > 0 {
		return failure(after)
	}
	return nil
}

// EditSettings changes the custom settings and tags of an object of any kind, given by ids.
func (c *Client) EditSettings(ctx context.Context, ref pcs.Ref, edit func(*pcs.Object) error) error {
	switch ref.Kind {
	case pcs.KindGroup:
		return c.editRemoteGroup(ctx, ref, func(remote pcs.Group) (pcs.Group, error) {
			err := edit(&remote.Object)
			return remote, err
		})
	case pcs.KindQueue:
		return c.UpdateQueue(ctx, ref, func(queue *pcs.Queue) error { return edit(&queue.Object) })
	default:
		return c.UpdateCluster(ctx, ref, func(cluster *pcs.Cluster) error { return edit(&cluster.Object) })
	}
}
