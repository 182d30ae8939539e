package awscloud

import (
	"cmp"
	"context"
	"strings"
	"time"

	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// iamLag is how long a new instance profile may take to reach PCS.
const iamLag = 2 * time.Minute

// Group reads a node group as PCS has it, with its tags.
func (c *Client) Group(ctx context.Context, ref pcs.Ref) (pcs.Group, error) {
	ref, err := c.inCluster(ctx, ref)
	if err != nil {
		return pcs.Group{}, err
	}
	return c.groups.Get(ctx, ref, func(ctx context.Context) (pcs.Group, error) { return c.fetchGroup(ctx, ref) })
}

// Groups reads all of a cluster's node groups.
func (c *Client) Groups(ctx context.Context, cluster string) ([]pcs.Group, error) {
	return readAll(ctx, c, pcs.KindGroup, cluster, c.Group)
}

func (c *Client) fetchGroup(ctx context.Context, ref pcs.Ref) (pcs.Group, error) {
	group, err := c.fetchBareGroup(ctx, ref)
	if err != nil {
		return pcs.Group{}, err
	}
	if group.Tags, err = c.fetchTags(ctx, group.Object); err != nil {
		return pcs.Group{}, err
	}
	if group.MayHaveCopy() && group.Template.Exists() {
		template, err := c.Template(ctx, group.Template)
		if err != nil {
			return pcs.Group{}, err
		}
		group.Copy = template.AsCopy(group.ID)
	}
	return group, nil
}

func (c *Client) fetchBareGroup(ctx context.Context, ref pcs.Ref) (pcs.Group, error) {
	out, err := c.pcsReads.GetComputeNodeGroup(ctx, &pcsapi.GetComputeNodeGroupInput{ClusterIdentifier: &ref.Cluster, ComputeNodeGroupIdentifier: &ref.Child})
	if err != nil {
		return pcs.Group{}, c.readError(ctx, ref, err)
	}
	group, err := groupFromAPI(out.ComputeNodeGroup)
	if group.Status == pcs.StatusDeleted {
		return pcs.Group{}, notFound(ref.Label())
	}
	return group, err
}

// CreateGroup creates a desired group. It returns the Object as soon as that exists, also with an error.
func (c *Client) CreateGroup(ctx context.Context, desired pcs.Group) (pcs.Object, error) {
	wanted, err := c.remoteForm(ctx, desired, pcs.Group{})
	if err != nil {
		return pcs.Object{}, err
	}
	return c.create(ctx, wanted.Object, func(ctx context.Context) (made pcs.Object, err error) {
		err = c.retryNewProfile(ctx, wanted.ProfileARN, func() error {
			out, err := c.pcs.CreateComputeNodeGroup(ctx, createGroupInput(wanted))
			if err != nil {
				return err
			}
			group, err := groupFromAPI(out.ComputeNodeGroup)
			made = group.Object
			return err
		})
		return made, err
	})
}

// retryNewProfile repeats a call that PCS refuses over an instance profile which IAM has only just created.
func (c *Client) retryNewProfile(ctx context.Context, profileARN string, send func() error) error {
	return poll.Retry(ctx, iamLag, send, func(err error) bool {
		if !hasCode(err, codeValidation) || !strings.Contains(strings.ToLower(err.Error()), "profile") {
			return false
		}
		profile, err := c.Profile(ctx, profileARN)
		return err == nil && c.Now().Sub(profile.Created) < iamLag
	})
}

// UpdateGroup applies an edit to the desired form of a group that it has just read.
func (c *Client) UpdateGroup(ctx context.Context, ref pcs.Ref, edit func(desired *pcs.Group) error) error {
	return c.editRemoteGroup(ctx, ref, func(remote pcs.Group) (pcs.Group, error) {
		desired := remote.Desired()
		if err := edit(&desired); err != nil {
			return pcs.Group{}, err
		}
		return c.remoteForm(ctx, desired, remote)
	})
}

// editRemoteGroup is the one path by which a group changes.
func (c *Client) editRemoteGroup(ctx context.Context, ref pcs.Ref, edit func(remote pcs.Group) (pcs.Group, error)) error {
	return c.exclusively(ctx, ref, func() error {
		remote, err := c.fetchGroup(ctx, ref)
		if err != nil {
			return err
		}
		next, err := edit(remote)
		if err == nil && needsUpdate(remote, next) {
			next, err = c.parkIfDead(ctx, next)
		}
		if err != nil {
			return err
		}
		if err := c.retagAround(ctx, remote.Object, next.Tags, func() error { return c.moveGroup(ctx, remote, next) }); err != nil {
			return err
		}
		result, err := c.fetchGroup(ctx, ref)
		if err != nil {
			return err
		}
		return rolledBack(result.Object, result.SameConfiguration(next))
	})
}

// needsUpdate also holds after a failed update, whose values PCS may show as if they applied.
func needsUpdate(remote, next pcs.Group) bool {
	return !remote.SameConfiguration(next) || remote.Status == pcs.StatusUpdateFailed
}

func (c *Client) moveGroup(ctx context.Context, remote, next pcs.Group) (err error) {
	if needsUpdate(remote, next) {
		if next.Copy == remote.Copy && remote.Copy.Exists() {
			next.Template = remote.Template
		} else if next.Copy.Exists() {
			if next.Template, err = c.ensureCopy(ctx, remote.ID, next.Copy); err != nil {
				return err
			}
		}
		if err := c.sendGroup(ctx, remote, next); err != nil {
			return err
		}
	}
	if remote.MayHaveCopy() && !next.KeepsCopy() {
		return c.deleteCopy(ctx, remote.ID)
	}
	return nil
}

func (c *Client) sendGroup(ctx context.Context, remote, next pcs.Group) error {
	cluster, err := c.Cluster(ctx, remote.ClusterID)
	if err != nil {
		return err
	}
	return c.update(ctx, remote.Object, func() error {
		return c.retryNewProfile(ctx, next.ProfileARN, func() error {
			input := updateGroupInput(remote, next, cluster)
			_, err := c.pcs.UpdateComputeNodeGroup(ctx, input)
			// How a lifecycle stage is cleared is not documented: try an empty list, then none.
			if hasCode(err, codeValidation) && omitEmptyStages(input) {
				input.ClientToken = nil
				_, err = c.pcs.UpdateComputeNodeGroup(ctx, input)
			}
			return err
		})
	})
}

// DeleteGroup takes a group out of its queues, and deletes it and its copy of a template.
func (c *Client) DeleteGroup(ctx context.Context, ref pcs.Ref, mayHaveCopy bool) error {
	prepare := func() error {
		remote, err := c.fetchGroup(ctx, ref)
		if err == nil {
			err = c.leaveQueues(ctx, ref)
		}
		// Once the group is gone, only an association would come back for its copy.
		mayHaveCopy = mayHaveCopy || remote.MayHaveCopy()
		if err == nil && mayHaveCopy && remote.Tags.BlockOwner() == "" {
			mayHaveCopy, err = false, c.deleteCopy(ctx, remote.ID)
		}
		return err
	}
	err := c.remove(ctx, ref, prepare, func() error {
		_, err := c.pcs.DeleteComputeNodeGroup(ctx, &pcsapi.DeleteComputeNodeGroupInput{ClusterIdentifier: &ref.Cluster, ComputeNodeGroupIdentifier: &ref.Child})
		return err
	})
	if IgnoreNotFound(err) != nil || !mayHaveCopy {
		return err
	}
	return cmp.Or(c.deleteCopy(ctx, ref.Child), err)
}
