package nodearray

import (
	"cmp"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var nodearrayPartition = rule.Register(rule.Rule{
	ID: "nodearray-partition", Severity: rule.Error, Area: area,
	Inputs: []string{argPartition, argMachineTypes, argConfiguration, argExtends, argScheduler},
	FiresWhen: "Slurm would silently disable the partition: a static array has several sizes, or shares its partition. " +
		"It warns when `partition` differs from the name under OpenPBS, which goes by the name.",
	Source: "https://github.com/Azure/cyclecloud-slurm, azure-slurm/slurmcc/partition.py",
})

var nodearrayScaleSet = rule.Register(rule.Rule{
	ID: "nodearray-scale-set", Severity: rule.Warning, Area: area,
	Inputs:    []string{argTightlyCoupled, argMaxCount, argMaxCoreCount, argScaleSetSize, argMachineTypes, argExtends},
	FiresWhen: "A tightly coupled array can grow larger than its scale set, which bounds an InfiniBand fabric.",
	Source:    nodeSource,
})

func isDynamic(record cctemplate.Record) bool {
	const prefix = cctemplate.ConfigurationPrefix + "slurm.dynamic_"
	return !record.Get(prefix+"feature").Empty() || !record.Get(prefix+"config").Empty()
}

func checkPartition(f Facts, record cctemplate.Record, report *rule.Report) {
	const makeDynamic = `configuration = { "slurm.dynamic_feature" = "NAME" }`
	s := f.Spec
	if s.Scheduler == PBSPro && s.Partition != s.Name {
		report.Add(nodearrayPartition.At(rule.Attr(argPartition), "OpenPBS may ignore the partition of nodearray %q", s.Name).As(rule.Warning).
			Because("It is written as pbspro.slot_type, but the current autoscaler sets slot_type to the array's name. " +
				"Leave partition out, and choose the array by name."))
	}
	if s.Scheduler != Slurm || !autoscales(record) {
		return
	}
	if len(s.MachineTypes) > 1 && !isDynamic(record) {
		report.Add(nodearrayPartition.At(rule.Attr(argMachineTypes), "Static nodearray %q has %d VM sizes", s.Name, len(s.MachineTypes)).
			Because("Slurm's autoscaler makes one partition for each size, finds the name %q repeated, and disables it with only a log line. "+
				"Keep one size, or make it a dynamic partition with %s.", s.Partition, makeDynamic))
	}
	for _, other := range f.neighbours() {
		partition := other.Record.Get(keySlurmPartition)
		if partition.Literal() && cmp.Or(partition.String(), other.Name) == s.Partition && (!isDynamic(record) || !isDynamic(other.Record)) {
			report.Add(nodearrayPartition.At(rule.Attr(argPartition), "Nodearrays %q and %q share partition %q", s.Name, other.Name, s.Partition).
				Because("Slurm's autoscaler disables a static partition whose name is repeated, with only a log line. "+
					"Choose another partition, or make both arrays dynamic with %s.", makeDynamic))
		}
	}
}

func checkScaleSet(f Facts, record cctemplate.Record, report *rule.Report) {
	const defaultSize = 40
	size := record.Get(keyScaleSetSize)
	if !f.Spec.TightlyCoupled || !size.Literal() {
		return
	}
	limit, given := size.Float()
	if !given {
		limit = defaultSize
	}
	nodes, bounded := record.Get(keyMaxCount).Float()
	if cores, given := record.Get(keyMaxCoreCount).Float(); given {
		vcpus := f.vcpuCounts(Market{})
		if len(vcpus) == 0 {
			return
		}
		if fit := float64(int(cores) / slices.Min(vcpus)); !bounded || fit < nodes {
			nodes, bounded = fit, true
		}
	}
	if bounded && nodes > limit {
		report.Add(nodearrayScaleSet.At(rule.Attr(argScaleSetSize), "Tightly coupled nodearray %q is larger than its scale set", f.Spec.Name).
			Because("It can grow to %.0f nodes, and a scale set holds %.0f. Nodes in different scale sets share no InfiniBand fabric. "+
				"Lower max_count, or raise max_scale_set_size as far as Azure allows for a placement group.", nodes, limit))
	}
}
