package pcs

import "github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"

var (
	nameTaken = rule.Register(rule.Rule{
		ID: "name-taken", Severity: rule.Error, Area: "General",
		FiresWhen: "Two new clusters, groups or queues have one name. It warns of a new one whose name is in use in the cloud, " +
			"since the holder may be on its way out, with its jobs.",
	})
	// QueueMember is exported so that a failed read can postpone it.
	QueueMember = rule.Register(rule.Rule{
		ID: "queue-member", Severity: rule.Error, Area: areaGroups, Inputs: []string{ArgGroupIDs},
		FiresWhen: "A queue is given the id of a group that its cluster does not have.",
	})
)

// NamedTwice reports a second new object with one name.
func NamedTwice(object Object) rule.Finding {
	return nameTaken.At(rule.Attr("name"), "This plan creates %s twice", object.Label()).Because("Give each its own name.")
}

// NameInUse warns of a new object whose name another holds.
func NameInUse(holder Object) rule.Finding {
	return nameTaken.At(rule.Attr("name"), "There is a %s already", holder.Label()).As(rule.Warning).
		Because("If this plan deletes it, because it is tainted or its resource was renamed with no moved block, its jobs end. "+
			"Otherwise the create will fail: choose another name, or import %s.", holder.ARN)
}

// NoSuchMember reports a queue's group that is not in its cluster.
func NoSuchMember(queue Object, cluster, groupID string) rule.Finding {
	return QueueMember.At(rule.Attr(ArgGroupIDs), "The group %s of %s does not exist", groupID, queue.Label()).
		Because("It is not in %s. Refer to the group's resource or data source for its id.", cluster)
}
