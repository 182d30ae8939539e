package nodearray

import (
	"fmt"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Scheduler names the workload manager that starts an array's nodes.
type Scheduler string

// The schedulers, named as their CycleCloud projects are.
const (
	Slurm      Scheduler = "slurm"
	PBSPro     Scheduler = "pbspro"
	GridEngine Scheduler = "gridengine"
	LSF        Scheduler = "lsf"
	HTCondor   Scheduler = "htcondor"
)

// Schedulers lists them all.
var Schedulers = []Scheduler{Slurm, PBSPro, GridEngine, LSF, HTCondor}

// queueKeys are the configuration keys that tie an array to a scheduler. An empty one does not exist.
type queueKeys struct{ partition, tightlyCoupled, autoscale string }

const (
	keySlurmPartition = cctemplate.ConfigurationPrefix + "slurm.partition"
	keySlurmAutoscale = cctemplate.ConfigurationPrefix + "slurm.autoscale"
	keySlurmDefault   = cctemplate.ConfigurationPrefix + "slurm.default_partition"
)

func (s Scheduler) keys() queueKeys {
	prefix := cctemplate.ConfigurationPrefix + string(s) + "."
	switch s {
	case Slurm:
		return queueKeys{partition: keySlurmPartition, tightlyCoupled: prefix + "hpc", autoscale: keySlurmAutoscale}
	case GridEngine:
		return queueKeys{partition: prefix + "slot_type", tightlyCoupled: prefix + "colocated", autoscale: prefix + "autoscale"}
	case PBSPro, HTCondor:
		return queueKeys{partition: prefix + "slot_type"}
	case LSF:
	}
	return queueKeys{}
}

// queueSettings are always written, or an array that extends another would join, and in Slurm disable, that one's queue.
func (s Spec) queueSettings() settings {
	var list settings
	keys := s.Scheduler.keys()
	list.put(keyAutoscale, cctemplate.BoolOf(true))
	if keys.autoscale != "" {
		list.put(keys.autoscale, cctemplate.BoolOf(true))
	}
	if keys.partition != "" {
		list.put(keys.partition, cctemplate.TextOf(s.Partition))
	}
	if keys.tightlyCoupled != "" {
		list.put(keys.tightlyCoupled, cctemplate.BoolOf(s.TightlyCoupled))
	}
	if s.Scheduler == Slurm {
		list.put(keySlurmDefault, cctemplate.BoolOf(false))
	}
	return list
}

var schedulerStep = rule.Register(rule.Rule{
	ID: "scheduler-step", Severity: rule.Warning, Area: area,
	FiresWhen: "An apply changed a nodearray of a running cluster, and the scheduler needs a step that has no API, such as `azslurm scale`.",
	Source:    "the README of the scheduler's CycleCloud project",
})

// StepAfterWrite says what the scheduler still needs once the array is created or changed.
func StepAfterWrite(s Spec) rule.Finding {
	finding := schedulerStep.At(nil, "The scheduler may not know the new state of nodearray %q yet", s.Name)
	switch s.Scheduler {
	case Slurm:
		return finding.Because("Run `azslurm scale` as root on the scheduler node. It rewrites azure.conf with partition %q "+
			"and restarts slurmctld. The nodes of a dynamic partition must also be declared with `scontrol create`.", s.Partition)
	case PBSPro:
		return finding.Because("The autoscaler is expected to find the array on its next run. "+
			"Jobs choose it with `-l select=1:slot_type=%s`.", s.Name)
	case GridEngine:
		return finding.Because("If autoscale.json on the scheduler node constrains hostgroups, add nodearray %q "+
			"to the hostgroup of the queue that should use it.", s.Name)
	case LSF:
		entry := fmt.Sprintf(`"nodeArray": %q`, s.Name)
		if s.Interruptible {
			entry += " and the flag cyclecloudlowprio"
		}
		return finding.Because("For queue %q, cyclecloudprov_templates.json on the scheduler node needs an entry with %s for each of %s.",
			s.Partition, entry, strings.Join(s.MachineTypes, ", "))
	case HTCondor:
	}
	return finding.Because("Jobs reach the array only with `+slot_type = %q` in their submit file.", s.Partition)
}

// StepAfterDelete says what the scheduler still needs once the array is gone, if anything.
func StepAfterDelete(s Spec) []rule.Finding {
	step, needed := map[Scheduler]string{
		Slurm:      "Run `azslurm scale` as root on the scheduler node, so that Slurm stops offering its nodes.",
		GridEngine: "Remove it from the hostgroup constraints in autoscale.json on the scheduler node, if it is named there.",
		LSF:        "Remove its entries from cyclecloudprov_templates.json on the scheduler node.",
	}[s.Scheduler]
	if !needed {
		return nil
	}
	return []rule.Finding{schedulerStep.At(nil, "The scheduler may still list nodearray %q", s.Name).Because("%s", step)}
}
