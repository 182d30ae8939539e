package inspect

import (
	"context"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// GroupFacts gathers what is known around a planned group. Where a group sits is
// looked up only if placing is set: PCS has accepted an existing group's subnets,
// and a plan of many groups should not pay for asking again.
func (i *Inspector) GroupFacts(ctx context.Context, group pcs.PlannedGroup, cluster Parent, version fact.Of[slurm.Version], placing bool) pcs.GroupFacts {
	if placing {
		_, _ = callAWS(ctx, i, func(client *awscloud.Client) (none struct{}, _ error) {
			client.AwaitTemplate(ctx, group.Template.Value)
			return none, nil
		})
	}
	facts := pcs.GroupFacts{Group: group, Version: version, Types: i.Types(ctx, group.InstanceTypes), Template: i.Template(ctx, group.Template.Value)}
	facts.Targeted = i.Reservation(ctx, facts.Template.Value.ReservationID)
	if group.ProfileARN.Known {
		facts.Profile = lookup(ctx, i, func(client *awscloud.Client) (pcs.Profile, error) { return client.Profile(ctx, group.ProfileARN.Value) })
	}
	if !placing {
		return facts
	}
	facts.Subnets = i.subnets(ctx, group.SubnetIDs)
	facts.Zones = lookup(ctx, i, func(client *awscloud.Client) (zones map[string][]string, err error) {
		zones = map[string][]string{}
		names, _ := group.InstanceTypes.Values()
		for _, name := range names {
			if zones[name], err = client.Zones(ctx, name); err != nil {
				return nil, err
			}
		}
		return zones, nil
	})
	if cluster.Known {
		if home := i.subnets(ctx, fact.List{cluster.Cluster.SubnetID}); home.Known && !home.Value[0].Missing {
			facts.ClusterVPC = fact.Is(home.Value[0].VPC)
		}
	}
	return facts
}

// Node is a group as Slurm will see it under a version. It needs none of the reads that GroupFacts makes.
func (i *Inspector) Node(ctx context.Context, group pcs.PlannedGroup, version fact.Of[slurm.Version]) slurm.Node {
	return pcs.GroupFacts{Group: group, Version: version, Types: i.Types(ctx, group.InstanceTypes)}.Node()
}
