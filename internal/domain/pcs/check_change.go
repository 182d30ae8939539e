package pcs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	areaChanges  = "Changes"
	sourceUpdate = userGuide + "working-with_cng_update.html"
)

var (
	changeDrains = rule.Register(rule.Rule{
		ID: "change-drains-nodes", Severity: rule.Warning, Area: areaChanges, Source: sourceUpdate,
		FiresWhen: "The AMI, launch template, lifecycle actions or Capacity Block of a group change, so PCS drains and replaces its nodes.",
	})
	changeKills = rule.Register(rule.Rule{
		ID: "change-kills-jobs", Severity: rule.Warning, Area: areaChanges, Source: sourceUpdate,
		FiresWhen: "The plan lowers a group's maximum, parks it, takes an active block from it, or replaces a group or queue.",
	})
	groupInQueue = rule.Register(rule.Rule{
		ID: "group-in-queue", Severity: rule.Warning, Area: areaChanges, Source: userGuide + "working-with_cng_delete.html",
		FiresWhen: "A group that a queue holds is destroyed, or replaced without `name_prefix`. The finding names the queues and the safe order.",
	})
)

// Update is a planned change to a group that stays.
type Update struct {
	// Before is the group's desired form in the state.
	Before  Group
	After   PlannedGroup
	Changed rule.Changes
	// NoNodes means that the group is parked, or on a block that is not running.
	NoNodes bool
	// Parks means that the group takes up CAPACITY_BLOCK with no block of its own.
	Parks bool
}

// Check says what the update does to running nodes.
func (u Update) Check(report *rule.Report) {
	if u.NoNodes || u.Before.Max == 0 {
		return
	}
	name := u.After.Label()
	switch {
	case u.Parks:
		report.Add(changeKills.At(rule.Attr(ArgPurchaseOption), "Moving %s to a Capacity Block ends its running jobs", name).
			Because("The group is parked at 0 nodes until an association links a block, so its present nodes are terminated with no drain."))
		return
	case !u.After.Max.Known:
		report.Add(changeKills.At(rule.Attr(ArgMax), "The new maximum of %s may end running jobs", name).
			Because("It is not known until apply. If it is below %d, PCS terminates the surplus nodes with no drain.", u.Before.Max))
	case u.After.Max.Value < u.Before.Max:
		report.Add(changeKills.At(rule.Attr(ArgMax), "Lowering the maximum of %s from %d to %d may end running jobs", name, u.Before.Max, u.After.Max.Value).
			Because("PCS terminates the surplus nodes with no drain. Their jobs fail and return to the queue. Drain the nodes first."))
	}
	draining := slices.DeleteFunc([]string{ArgAMI, ArgTemplate, ArgLifecycle}, func(name string) bool { return !u.Changed[name] })
	if len(draining) > 0 {
		report.Add(drains(draining[0], strings.Join(draining, " and "), name))
	}
}

func drains(argument, what, name string) rule.Finding {
	return changeDrains.At(rule.Attr(argument), "Changing %s replaces the nodes of %s", what, name).
		Because("PCS drains each node and replaces it once its jobs end; interactive processes are killed. " +
			"The group is ACTIVE again, and this apply ends, before that is over.")
}

// CheckReplacement warns that a group or queue takes its jobs with it.
func CheckReplacement(report *rule.Report, old Object) {
	effect := "Deleting the old group terminates all its instances at once. Drain it first."
	if old.Kind == KindQueue {
		effect = "Deleting the old queue kills its running jobs and cancels its pending ones."
	}
	report.Add(changeKills.At(nil, "Replacing %s ends its jobs", old.Label()).Because("%s", effect))
}

// CheckUnlinking warns that destroying an association parks a group whose block is running.
func CheckUnlinking(report *rule.Report, name string, block Reservation, now time.Time) {
	if block.Running(now) {
		report.Add(changeKills.At(nil, "Taking %s from %s ends its running jobs", block.ID, name).
			Because("The group is parked at 0 nodes until an association links it again, and the block goes on being paid for. " +
				"If the resource is only being renamed, use a moved block."))
	}
}

// Holding picks the queues that hold a group.
func Holding(queues []Queue, groupID string) []Queue {
	return slices.DeleteFunc(slices.Clone(queues), func(queue Queue) bool { return !slices.Contains(queue.GroupIDs, groupID) })
}

// CheckLeavingQueues warns of the deletion of a group that queues hold.
func CheckLeavingQueues(report *rule.Report, group Object, queues fact.Of[[]Queue]) {
	all, _ := queues.For(report, groupInQueue)
	if holding := Holding(all, group.ID); len(holding) > 0 {
		report.Add(groupInQueue.At(nil, "%s is deleted while %s holds it", group.Label(), queueNames(holding)).
			Because("Unless this plan removes the queue too, the group is taken out of it first, and PCS may refuse to leave a " +
				"queue empty. The safe order is to create the new group, add it to the queue, and then remove the old one: " +
				"name_prefix with create_before_destroy does that."))
	}
}

func queueNames(queues []Queue) string {
	names := make([]string, len(queues))
	for i, queue := range queues {
		names[i] = fmt.Sprintf("%q", queue.Name)
	}
	return "queue " + strings.Join(names, " and queue ")
}
