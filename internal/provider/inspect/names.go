package inspect

import (
	"context"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// CheckMembers checks the groups that join a queue by ids which are known already.
func (i *Inspector) CheckMembers(ctx context.Context, report *rule.Report, cluster Parent, queue pcs.PlannedQueue, had []string) {
	ids, _ := queue.GroupIDs.Values()
	for _, id := range ids {
		if slices.Contains(had, id) || !cluster.Known {
			continue
		}
		switch group := i.Child(ctx, cluster, pcs.KindGroup, id); {
		case group.Failed:
			report.Postpone(group.Why, pcs.QueueMember)
		case group.Missing, cluster.Creating:
			report.Add(pcs.NoSuchMember(queue.Object, cluster.Label(), id))
		}
	}
}

// Record puts a planned object in the ledger, checks that a new one's name is free, and returns it as recorded.
func (i *Inspector) Record(ctx context.Context, report *rule.Report, cluster, object Parent) Parent {
	recorded, duplicate := i.Ledger.Plan(object)
	if duplicate {
		report.Add(pcs.NamedTwice(object.Object))
	} else if object.Creating && !object.Key.Incomplete() && !cluster.Creating {
		if holder := i.Object(ctx, object.Key); holder.Known && holder.Value.ID != object.Replaces && holder.Value.Status != pcs.StatusDeleting {
			report.Add(pcs.NameInUse(holder.Value))
		}
	}
	return recorded
}
