package awscloud

import (
	"context"
	"fmt"
	"slices"

	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// Cluster reads a cluster, without its tags.
func (c *Client) Cluster(ctx context.Context, nameOrID string) (pcs.Cluster, error) {
	return c.clusters.Get(ctx, nameOrID, func(ctx context.Context) (pcs.Cluster, error) { return c.fetchCluster(ctx, nameOrID) })
}

// TaggedCluster reads a cluster and its tags.
func (c *Client) TaggedCluster(ctx context.Context, ref pcs.Ref) (pcs.Cluster, error) {
	cluster, err := c.Cluster(ctx, ref.Cluster)
	if err == nil {
		cluster.Tags, err = c.cachedTags(ctx, cluster.Object)
	}
	return cluster, err
}

// CurrentCluster reads a cluster afresh, once any operation on it is over.
func (c *Client) CurrentCluster(ctx context.Context, nameOrID string) (cluster pcs.Cluster, err error) {
	err = poll.Until(ctx, func() (err error) {
		cluster, err = c.fetchCluster(ctx, nameOrID)
		if err == nil && cluster.Status.Busy() {
			return poll.NotYet("%s is %s", cluster.Label(), cluster.Status)
		}
		return err
	})
	return cluster, err
}

func (c *Client) fetchCluster(ctx context.Context, nameOrID string) (pcs.Cluster, error) {
	out, err := c.pcsReads.GetCluster(ctx, &pcsapi.GetClusterInput{ClusterIdentifier: &nameOrID})
	if err != nil {
		return pcs.Cluster{}, c.readError(ctx, pcs.ClusterRef(nameOrID), err)
	}
	return clusterFromAPI(out.Cluster)
}

func (c *Client) fetchTaggedCluster(ctx context.Context, id string) (pcs.Cluster, error) {
	cluster, err := c.fetchCluster(ctx, id)
	if err == nil {
		cluster.Tags, err = c.fetchTags(ctx, cluster.Object)
	}
	return cluster, err
}

// CreateCluster returns the cluster's Object as soon as it exists, also with an error.
func (c *Client) CreateCluster(ctx context.Context, wanted pcs.Cluster) (pcs.Object, error) {
	// PCS creates one cluster at a time in an account and region.
	release, err := c.lock(ctx, "the list of clusters")
	if err != nil {
		return pcs.Object{}, err
	}
	defer release()
	return c.create(ctx, wanted.Object, func(ctx context.Context) (pcs.Object, error) {
		out, err := c.pcs.CreateCluster(ctx, createClusterInput(wanted))
		if err != nil {
			return pcs.Object{}, err
		}
		made, err := clusterFromAPI(out.Cluster)
		return made.Object, err
	})
}

// UpdateCluster applies an edit to a fresh reading of a cluster.
func (c *Client) UpdateCluster(ctx context.Context, ref pcs.Ref, edit func(*pcs.Cluster) error) error {
	return c.exclusively(ctx, ref, func() error {
		remote, err := c.fetchTaggedCluster(ctx, ref.Cluster)
		if err != nil {
			return err
		}
		next := remote
		if err := edit(&next); err != nil {
			return err
		}
		if err := c.retagAround(ctx, remote.Object, next.Tags, func() error { return c.stepCluster(ctx, remote, next) }); err != nil {
			return err
		}
		result, err := c.fetchTaggedCluster(ctx, ref.Cluster)
		if err != nil {
			return err
		}
		return rolledBack(result.Object, len(result.StepsTo(next)) == 0)
	})
}

func (c *Client) stepCluster(ctx context.Context, remote, next pcs.Cluster) error {
	steps := remote.StepsTo(next)
	if len(steps) == 0 && remote.Status.Failed() {
		steps = []pcs.Cluster{next}
	}
	for _, step := range steps {
		if err := c.waitChildrenActive(ctx, remote.ID); err != nil {
			return err
		}
		err := c.update(ctx, remote.Object, func() error {
			_, err := c.pcs.UpdateCluster(ctx, updateClusterInput(remote, step))
			return err
		})
		if err != nil {
			return err
		}
		remote = step
	}
	return nil
}

func (c *Client) waitChildrenActive(ctx context.Context, clusterID string) error {
	return poll.Until(ctx, func() error {
		objects, err := c.fetchNeighbours(ctx, clusterID)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(objects, isBusy); i >= 0 {
			return poll.NotYet("%s is %s", objects[i].Label(), objects[i].Status)
		}
		for _, object := range objects {
			if object.Kind != pcs.KindCluster && object.Status.Failed() {
				return fmt.Errorf("%s is %s, and PCS updates a cluster only while all its groups and queues are ACTIVE. "+
					"Repair or delete it first, with -target if need be", object.Label(), object.Status)
			}
		}
		return nil
	})
}

// DeleteCluster deletes a cluster, which must be empty.
func (c *Client) DeleteCluster(ctx context.Context, ref pcs.Ref) error {
	return c.remove(ctx, ref, nothingToPrepare, func() error {
		_, err := c.pcs.DeleteCluster(ctx, &pcsapi.DeleteClusterInput{ClusterIdentifier: &ref.Cluster})
		return err
	})
}
