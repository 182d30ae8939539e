package awscloud

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"
	pcstypes "github.com/aws/aws-sdk-go-v2/service/pcs/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// Queues reads a cluster's queues, without their tags.
func (c *Client) Queues(ctx context.Context, cluster string) ([]pcs.Queue, error) {
	return readAll(ctx, c, pcs.KindQueue, cluster, c.queue)
}

// TaggedQueue reads a queue and its tags.
func (c *Client) TaggedQueue(ctx context.Context, ref pcs.Ref) (pcs.Queue, error) {
	queue, err := c.queue(ctx, ref)
	if err == nil {
		queue.Tags, err = c.cachedTags(ctx, queue.Object)
	}
	return queue, err
}

func (c *Client) queue(ctx context.Context, ref pcs.Ref) (pcs.Queue, error) {
	ref, err := c.inCluster(ctx, ref)
	if err != nil {
		return pcs.Queue{}, err
	}
	return c.queues.Get(ctx, ref, func(ctx context.Context) (pcs.Queue, error) { return c.fetchQueue(ctx, ref) })
}

func (c *Client) fetchQueue(ctx context.Context, ref pcs.Ref) (pcs.Queue, error) {
	out, err := c.pcsReads.GetQueue(ctx, &pcsapi.GetQueueInput{ClusterIdentifier: &ref.Cluster, QueueIdentifier: &ref.Child})
	if err != nil {
		return pcs.Queue{}, c.readError(ctx, ref, err)
	}
	return queueFromAPI(out.Queue)
}

func (c *Client) fetchTaggedQueue(ctx context.Context, ref pcs.Ref) (pcs.Queue, error) {
	queue, err := c.fetchQueue(ctx, ref)
	if err == nil {
		queue.Tags, err = c.fetchTags(ctx, queue.Object)
	}
	return queue, err
}

// CreateQueue returns the queue's Object as soon as it exists, also with an error.
func (c *Client) CreateQueue(ctx context.Context, wanted pcs.Queue) (made pcs.Object, err error) {
	err = c.withSteadyGroups(ctx, wanted.ClusterID, wanted.GroupIDs, func() (err error) {
		made, err = c.create(ctx, wanted.Object, func(ctx context.Context) (pcs.Object, error) {
			input := &pcsapi.CreateQueueInput{ClusterIdentifier: &wanted.ClusterID, QueueName: &wanted.Name, Tags: nonEmpty(wanted.Tags)}
			if len(wanted.GroupIDs) > 0 {
				input.ComputeNodeGroupConfigurations = membersToAPI(wanted.GroupIDs)
			}
			if list := settingsToAPI[pcstypes.SlurmCustomSetting](slurm.LevelQueue, nil, wanted.Custom.Slurm); list != nil {
				input.SlurmConfiguration = &pcstypes.QueueSlurmConfigurationRequest{SlurmCustomSettings: list}
			}
			out, err := c.pcs.CreateQueue(ctx, input)
			if err != nil {
				return pcs.Object{}, err
			}
			queue, err := queueFromAPI(out.Queue)
			return queue.Object, err
		})
		return err
	})
	return made, err
}

// withSteadyGroups keeps groups from being updated while they join a queue, which they can only do when ACTIVE.
func (c *Client) withSteadyGroups(ctx context.Context, clusterID string, groupIDs []string, join func() error) error {
	if len(groupIDs) == 0 {
		return join()
	}
	// One order for all callers, so that two queues cannot wait for each other.
	groupIDs = slices.Sorted(slices.Values(groupIDs))
	return c.exclusively(ctx, pcs.Ref{Kind: pcs.KindGroup, Cluster: clusterID, Child: groupIDs[0]}, func() error {
		return c.withSteadyGroups(ctx, clusterID, groupIDs[1:], join)
	})
}

// UpdateQueue applies an edit to a fresh reading of a queue.
func (c *Client) UpdateQueue(ctx context.Context, ref pcs.Ref, edit func(*pcs.Queue) error) error {
	return c.exclusively(ctx, ref, func() error {
		remote, err := c.fetchTaggedQueue(ctx, ref)
		if err != nil {
			return err
		}
		next := remote
		if err := edit(&next); err != nil {
			return err
		}
		if err := c.retagAround(ctx, remote.Object, next.Tags, func() error { return c.sendQueue(ctx, remote, next) }); err != nil {
			return err
		}
		result, err := c.fetchTaggedQueue(ctx, ref)
		if err != nil {
			return err
		}
		return rolledBack(result.Object, result.SameConfiguration(next))
	})
}

func (c *Client) sendQueue(ctx context.Context, remote, next pcs.Queue) error {
	if remote.SameConfiguration(next) && !remote.Status.Failed() {
		return nil
	}
	joining := slices.DeleteFunc(slices.Clone(next.GroupIDs), func(id string) bool { return slices.Contains(remote.GroupIDs, id) })
	return c.withSteadyGroups(ctx, remote.ClusterID, joining, func() error {
		return c.update(ctx, remote.Object, func() error {
			input := &pcsapi.UpdateQueueInput{ClusterIdentifier: &remote.ClusterID, QueueIdentifier: &remote.ID}
			if len(remote.GroupIDs)+len(next.GroupIDs) > 0 {
				input.ComputeNodeGroupConfigurations = membersToAPI(next.GroupIDs)
			}
			if list := settingsToAPI[pcstypes.SlurmCustomSetting](slurm.LevelQueue, remote.Custom.Slurm, next.Custom.Slurm); list != nil {
				input.SlurmConfiguration = &pcstypes.UpdateQueueSlurmConfigurationRequest{SlurmCustomSettings: list}
			}
			_, err := c.pcs.UpdateQueue(ctx, input)
			return err
		})
	})
}

// leaveQueues takes a group out of every queue, as PCS requires before its deletion. The queues and their jobs stay.
func (c *Client) leaveQueues(ctx context.Context, group pcs.Ref) error {
	listed, err := c.fetchList(ctx, pcs.Ref{Kind: pcs.KindQueue, Cluster: group.Cluster})
	if err != nil {
		return err
	}
	for _, summary := range listed {
		queue, err := c.fetchQueue(ctx, summary.Ref())
		if err == nil && slices.Contains(queue.GroupIDs, group.Child) {
			err = c.UpdateQueue(ctx, summary.Ref(), func(queue *pcs.Queue) error {
				queue.GroupIDs = slices.DeleteFunc(slices.Clone(queue.GroupIDs), func(id string) bool { return id == group.Child })
				return nil
			})
		}
		switch {
		case err == nil || isNotFound(err):
		case hasCode(err, codeValidation) && len(queue.GroupIDs) == 1:
			return fmt.Errorf("it is the only group of %s, which PCS will not leave empty. Add another group to the queue "+
				"first; name_prefix with create_before_destroy does that for a replacement (%s)", queue.Label(), err.Error())
		default:
			return fmt.Errorf("taking it out of %s: %w", summary.Label(), err)
		}
	}
	return nil
}

// DeleteQueue deletes a queue, and with it its jobs.
func (c *Client) DeleteQueue(ctx context.Context, ref pcs.Ref) error {
	return c.remove(ctx, ref, nothingToPrepare, func() error {
		_, err := c.pcs.DeleteQueue(ctx, &pcsapi.DeleteQueueInput{ClusterIdentifier: &ref.Cluster, QueueIdentifier: &ref.Child})
		return err
	})
}

func queueFromAPI(in *pcstypes.Queue) (pcs.Queue, error) {
	if in == nil || in.Id == nil {
		return pcs.Queue{}, errEmptyReply
	}
	queue := pcs.Queue{Object: pcs.Object{
		Kind: pcs.KindQueue, ID: *in.Id, ARN: aws.ToString(in.Arn), Name: aws.ToString(in.Name), ClusterID: aws.ToString(in.ClusterId),
		Status: pcs.Status(in.Status), Errors: errorTexts(in.ErrorInfo),
		Custom: slurm.Custom{Slurm: settingsFromAPI(orZero(in.SlurmConfiguration).SlurmCustomSettings)},
	}}
	for _, member := range in.ComputeNodeGroupConfigurations {
		queue.GroupIDs = append(queue.GroupIDs, aws.ToString(member.ComputeNodeGroupId))
	}
	return queue, nil
}

func membersToAPI(groupIDs []string) []pcstypes.ComputeNodeGroupConfiguration {
	members := make([]pcstypes.ComputeNodeGroupConfiguration, len(groupIDs))
	for i, id := range groupIDs {
		members[i].ComputeNodeGroupId = &id
	}
	return members
}
