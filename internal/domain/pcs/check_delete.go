package pcs

import (
	"fmt"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var (
	// DeleteKills is exported so that a delete can ask whether it has been raised to an error.
	DeleteKills = rule.Register(rule.Rule{
		ID: "delete-kills-jobs", Severity: rule.Warning, StopsDestroy: true, Area: areaChanges, Source: userGuide + "working-with_cng_delete.html",
		FiresWhen: "A group, queue or cluster is deleted or replaced, or a group leaves a queue, while it has running instances. " +
			"Raised to `error` it stops the delete, in the plan and again at apply.",
	})
	losesData = rule.Register(rule.Rule{
		ID: "change-loses-data", Severity: rule.Warning, StopsDestroy: true, Area: areaChanges, Source: userGuide + "slurm-accounting.html",
		FiresWhen: "Accounting or the REST API is turned off, or a cluster that has accounting is replaced or deleted. Also when a replacement lacks security groups, an SSH key, health checks or a job submit plugin " +
			"that its predecessor has and the configuration leaves out. Raised to `error` it also stops a destroy.",
	})
)

// A Deletion is an object that a plan deletes.
type Deletion struct {
	Object Object
	// Uncertain is set when the plan only makes a new object in its place. Terraform does not tell a provider that a resource is tainted.
	Uncertain bool
}

func (d Deletion) condition() string {
	if d.Uncertain {
		return "This holds if the plan replaces it, because it is tainted or its resource was renamed with no moved block. "
	}
	return ""
}

func (d Deletion) key() string { return "deleted " + d.Object.ID }

// CheckJobs warns of the instances that run in the object.
func (d Deletion) CheckJobs(report *rule.Report, running fact.Of[int]) {
	count, _ := running.For(report, DeleteKills)
	if count == 0 {
		return
	}
	effect := "PCS terminates them at once, with no drain."
	if d.Object.Kind == KindQueue {
		effect = "PCS kills the queue's running jobs and cancels its pending ones, and terminates the nodes that are left with no queue."
	}
	report.Add(DeleteKills.At(nil, "Deleting %s ends the jobs on %s", d.Object.Label(), runningInstances(count)).Once(d.key()).
		Because("%s%s Drain the nodes first. If the resource is only being renamed, use a moved block.", d.condition(), effect))
}

// CheckReplacement warns that a group or queue takes its jobs with it, whether or not any runs now. After CheckJobs it adds nothing.
func (d Deletion) CheckReplacement(report *rule.Report) {
	effect := "Deleting the old group terminates all its instances at once. Drain it first."
	if d.Object.Kind == KindQueue {
		effect = "Deleting the old queue kills its running jobs and cancels its pending ones."
	}
	report.Add(changeKills.At(nil, "Replacing %s ends its jobs", d.Object.Label()).Once(d.key()).Because("%s", effect))
}

// CheckRecords warns of the deletion of a cluster that has accounting.
func (d Deletion) CheckRecords(report *rule.Report, accountingMode string) {
	if accountingMode == ModeStandard {
		report.Add(losesData.At(nil, "Deleting %s loses its accounting records", d.Object.Label()).Once(d.key(), "records").
			Because("%s%s", d.condition(), exportRecords))
	}
}

const exportRecords = "Its job history, accounts and QOS go with its database. Export what you need with sacct and sacctmgr first."

// CheckLeavingQueue warns of a group that is taken out of a queue.
func CheckLeavingQueue(report *rule.Report, queue Object, group string, running fact.Of[int]) {
	if count, _ := running.For(report, DeleteKills); count > 0 {
		report.Add(DeleteKills.At(rule.Attr(ArgGroupIDs), "%s leaves %s with %s", group, queue.Label(), runningInstances(count)).
			Because("The queue's jobs can no longer use them, and AWS does not say that the jobs on them go on. Drain the nodes first."))
	}
}

// CheckTurnedOff warns of what a cluster loses in an update. Both are off unless the configuration says otherwise, also after an import.
func (c PlannedCluster) CheckTurnedOff(report *rule.Report, before ClusterOptions) {
	verb := func(mode fact.Of[string]) string {
		if mode.Known {
			return "turns"
		}
		return "may turn"
	}
	if before.AccountingMode == ModeStandard && c.AccountingMode.Value != ModeStandard {
		report.Add(losesData.At(rule.Attr("accounting"), "This plan %s off the accounting of %s", verb(c.AccountingMode), c.Label()).
			Because(`AWS does not say that the records survive. To keep it, set accounting = { mode = "STANDARD" }. Otherwise export them with sacct and sacctmgr first.`))
	}
	if before.RESTMode == ModeStandard && c.RESTMode.Value != ModeStandard {
		report.Add(losesData.At(rule.Attr("slurm_rest"), "This plan %s off the REST API of %s", verb(c.RESTMode), c.Label()).
			Because(`Its endpoint and signing key go, and its clients stop working. To keep it, set slurm_rest = { mode = "STANDARD" }.`))
	}
}

func runningInstances(count int) string {
	if count == 1 {
		return "1 running instance"
	}
	return fmt.Sprintf("%d running instances", count)
}

// CheckDropped warns that a replacement lacks members which the old object has and its configuration leaves out. Each is given as an argument in HCL.
func CheckDropped(report *rule.Report, old Object, arguments []string) {
	if len(arguments) > 0 {
		finding := losesData.At(nil, "Replacing %s drops settings that its configuration leaves out", old.Label()).
			Because("The new one gets only what is configured. To keep them, add:\n  %s", strings.Join(arguments, "\n  "))
		report.Add(finding)
	}
}
