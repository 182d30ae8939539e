package nodearray

import (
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
	keySlurmHPC       = cctemplate.ConfigurationPrefix + "slurm.hpc"
	keyColocated      = cctemplate.ConfigurationPrefix + "gridengine.colocated"
)

func (s Spec) queueKeys() queueKeys {
	prefix := cctemplate.ConfigurationPrefix + string(s.Scheduler) + "."
	switch {
	case s.Scheduler == Slurm:
		return queueKeys{partition: keySlurmPartition, tightlyCoupled: keySlurmHPC, autoscale: keySlurmAutoscale}
	case s.Scheduler == GridEngine && s.UnreadKeys:
		return queueKeys{partition: prefix + "slot_type", tightlyCoupled: keyColocated, autoscale: prefix + "autoscale"}
	case s.Scheduler == HTCondor, s.Scheduler == PBSPro && s.UnreadKeys:
		return queueKeys{partition: prefix + "slot_type"}
	default:
		return queueKeys{}
	}
}

// goesByName reports whether the scheduler knows an array by its name alone, and has no queue for it.
func (s Scheduler) goesByName() bool { return s == PBSPro || s == GridEngine }

// HasUnreadKeys reports whether the array's section comes from a release that wrote keys which nothing reads.
func (s Spec) HasUnreadKeys(section string) bool {
	key := string(s.Scheduler) + ".slot_type"
	_, isUsers := s.Configuration[key]
	return s.Scheduler.goesByName() && !isUsers && strings.Contains(section, "\n        "+key+" ")
}

// queueSettings are always written, or an array that extends another would join, and in Slurm disable, that one's queue.
func (s Spec) queueSettings() settings {
	var list settings
	keys := s.queueKeys()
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
			"and restarts slurmctld. The nodes of a dynamic partition must also be declared, with the `scontrol_create` lines of slurm_nodes.", s.Partition)
	case PBSPro:
		return finding.Because("The autoscaler is expected to find the array on its next run. Jobs choose it with `-l select=1:slot_type=%s`.%s",
			s.Name, s.withoutQueue("give the other queues a slot type, as in `qmgr -c \"set queue workq default_chunk.slot_type = execute\"`"))
	case GridEngine:
		return finding.Because("Jobs choose the array with `-l slot_type=%s`. If autoscale.json on the scheduler node ties hostgroups to arrays, add it there.%s",
			s.Name, s.withoutQueue("constrain each hostgroup in autoscale.json to the arrays that its queue may use"))
	case LSF:
		flag := ""
		if s.Interruptible {
			flag = " The stock user_data.sh gives the flag cyclecloudlowprio only to an array named lowprio, so extend that script too."
		}
		return finding.Because(`For queue %q, cyclecloudprov_templates.json on the scheduler node needs an entry with "nodeArray": %q for each of %s.%s`,
			s.Partition, s.Name, strings.Join(s.MachineTypes, ", "), flag)
	case HTCondor:
	}
	return finding.Because("Jobs reach the array only with `+slot_type = %q` in their submit file.", s.Partition)
}

// withoutQueue says how to keep other jobs off a Spot array that has no queue of its own.
func (s Spec) withoutQueue(fence string) string {
	if !s.Interruptible {
		return ""
	}
	return " It is no separate queue: any job that names no slot_type, MPI included, can land on its Spot VMs. To fence it, " + fence + "."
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
