package awscloud

import (
	"cmp"
	"context"
	"strings"
	"time"

	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// iamLag is how long a new instance profile may take to reach PCS.
const iamLag = 2 * time.Minute

// Group reads a node group as PCS holds it, with its tags.
func (c *Client) Group(ctx context.Context, ref pcs.Ref) (pcs.Group, error) {
	ref, err := c.inCluster(ctx, ref)
	if err != nil {
		return pcs.Group{}, err
	}
	return c.groups.get(ctx, ref, func() (pcs.Group, error) { return c.fetchGroup(ctx, ref) })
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
	if group.MayHaveCopy() && group.Template.Known() {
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

// CreateGroup creates a stated group. It returns the Object as soon as that exists, also with an error.
func (c *Client) CreateGroup(ctx context.Context, stated pcs.Group) (pcs.Object, error) {
	wanted, err := c.hold(ctx, stated, pcs.Group{})
	if err != nil {
		return pcs.Object{}, err
	}
	return c.create(ctx, wanted.Object, func(ctx context.Context) (made pcs.Object, err error) {
		err = c.awaitingProfile(ctx, wanted.ProfileARN, func() error {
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

// awaitingProfile repeats a call that PCS refuses over an instance profile which IAM has only just created.
func (c *Client) awaitingProfile(ctx context.Context, profileARN string, send func() error) error {
	return pollBriefly(ctx, iamLag, send, func(err error) bool {
		if !hasCode(err, codeValidation) || !strings.Contains(strings.ToLower(err.Error()), "profile") {
			return false
		}
		profile, err := c.Profile(ctx, profileARN)
		return err == nil && c.Now().Sub(profile.Created) < iamLag
	})
}

// UpdateGroup applies an edit to a fresh reading of a group, as stated.
func (c *Client) UpdateGroup(ctx context.Context, ref pcs.Ref, edit func(stated *pcs.Group) error) error {
	return c.editHeldGroup(ctx, ref, func(held pcs.Group) (pcs.Group, error) {
		stated := held.Stated()
		if err := edit(&stated); err != nil {
			return pcs.Group{}, err
		}
		return c.hold(ctx, stated, held)
	})
}

// editHeldGroup is the one path by which a group changes.
func (c *Client) editHeldGroup(ctx context.Context, ref pcs.Ref, edit func(held pcs.Group) (pcs.Group, error)) error {
	return c.exclusively(ctx, ref, func() error {
		held, err := c.fetchGroup(ctx, ref)
		if err != nil {
			return err
		}
		next, err := edit(held)
		if err == nil && needsUpdate(held, next) {
			next, err = c.parkIfDead(ctx, next)
		}
		if err != nil {
			return err
		}
		if err := c.retagAround(ctx, held.Object, next.Tags, func() error { return c.moveGroup(ctx, held, next) }); err != nil {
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
func needsUpdate(held, next pcs.Group) bool {
	return !held.SameConfiguration(next) || held.Status == pcs.StatusUpdateFailed
}

func (c *Client) moveGroup(ctx context.Context, held, next pcs.Group) (err error) {
	if needsUpdate(held, next) {
		if next.Copy == held.Copy && held.Copy.Exists() {
			next.Template = held.Template
		} else if next.Copy.Exists() {
			if next.Template, err = c.ensureCopy(ctx, held.ID, next.Copy); err != nil {
				return err
			}
		}
		if err := c.sendGroup(ctx, held, next); err != nil {
			return err
		}
	}
	if held.MayHaveCopy() && !next.KeepsCopy() {
		return c.deleteCopy(ctx, held.ID)
	}
	return nil
}

func (c *Client) sendGroup(ctx context.Context, held, next pcs.Group) error {
	cluster, err := c.Cluster(ctx, held.ClusterID)
	if err != nil {
		return err
	}
	return c.update(ctx, held.Object, func() error {
		return c.awaitingProfile(ctx, next.ProfileARN, func() error {
			input := updateGroupInput(held, next, cluster)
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
		held, err := c.fetchGroup(ctx, ref)
		if err == nil {
			err = c.leaveQueues(ctx, ref)
		}
		// Once the group is gone, only an association would come back for its copy.
		if mayHaveCopy = mayHaveCopy || held.MayHaveCopy(); err == nil && mayHaveCopy && held.BlockOwner() == "" {
			mayHaveCopy, err = false, c.deleteCopy(ctx, held.ID)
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
