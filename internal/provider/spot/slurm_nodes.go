package spot

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

func slurmNodeObject() schema.NestedAttributeObject {
	count := func(description string) schema.Attribute {
		return schema.Int64Attribute{MarkdownDescription: description, Computed: true}
	}
	return schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"cpus":             count("`CPUs`: the vCPUs. Up to cyclecloud-slurm 4.0.3 they are the cores, unless `slurm.use_pcpu` is false."),
		"threads_per_core": count("`ThreadsPerCore`, which is 1 where `slurm.use_pcpu` is false."),
		"sockets":          count("The sockets that Slurm assumes. It is told none, so it takes each core for one."),
		"cores_per_socket": count("Always 1, for that reason."),
		"real_memory":      count("`RealMemory` in MiB, after `slurm.dampen_memory`."),
		"def_mem_per_cpu":  count("The `DefMemPerCPU` of a static partition, in MiB."),
		"gpus":             count("The count in `Gres=gpu:`."),
		"node_names":       schema.StringAttribute{MarkdownDescription: "The nodes of a static array, such as `spot-[1-50]`.", Computed: true},
		"scontrol_create": schema.StringAttribute{
			MarkdownDescription: "For a dynamic array, a command that declares as many nodes of this size as its limits allow, or one if it has none.",
			Computed:            true,
		},
	}}
}

var slurmNodeType = slurmNodeObject().Type()

func slurmNodesValue(nodes map[string]nodearray.SlurmNode) types.Map {
	if nodes == nil {
		return types.MapNull(slurmNodeType)
	}
	objectType, _ := slurmNodeType.(types.ObjectType)
	elements := map[string]attr.Value{}
	for size, node := range nodes {
		gpus := types.Int64Null()
		if node.GPUs != nil {
			gpus = types.Int64Value(int64(*node.GPUs))
		}
		elements[size] = types.ObjectValueMust(objectType.AttrTypes, map[string]attr.Value{
			"cpus":             base.CountOrNull(node.CPUs),
			"threads_per_core": base.CountOrNull(node.ThreadsPerCore),
			"sockets":          base.CountOrNull(node.Sockets),
			"cores_per_socket": base.CountOrNull(node.CoresPerSocket),
			"real_memory":      base.CountOrNull(node.RealMemory),
			"def_mem_per_cpu":  base.CountOrNull(node.DefMemPerCPU),
			"gpus":             gpus,
			"node_names":       base.StringOrNull(node.NodeNames),
			"scontrol_create":  base.StringOrNull(node.ScontrolCreate),
		})
	}
	return types.MapValueMust(slurmNodeType, elements)
}

// planSlurmNodes changes the value only with a write, so that a state which lacks it plans no change.
func (r *nodearrayResource) planSlurmNodes(c plannedChange, facts nodearray.Facts) types.Map {
	if !c.writes() {
		return c.state.SlurmNodes
	}
	nodes, pending := nodearray.SlurmNodes(facts)
	// An offline plan is never applied, so nothing can contradict it.
	waits := pending && !r.Runtime.Offline || r.Runtime.HardwareUnknown ||
		c.unknown.Any(sectionArguments...) || c.unknown.Any("cluster_template", "template_parameters")
	if waits && (nodes != nil || c.unknown.Any("scheduler")) {
		return types.MapUnknown(slurmNodeType)
	}
	return slurmNodesValue(nodes)
}
