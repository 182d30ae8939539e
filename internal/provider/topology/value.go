// Package topology shows hardware and Slurm topology to Terraform: the
// `topology` attribute, EFA layouts, the provider's functions and hpc_instance_type.
package topology

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// Type is the type of a topology.
var Type = types.ObjectType{AttrTypes: map[string]attr.Type{
	"cores":            types.Int64Type,
	"sockets":          types.Int64Type,
	"cores_per_socket": types.Int64Type,
	"threads_per_core": types.Int64Type,
	"socket_kind":      types.StringType,
	"origin":           types.StringType,
	"gpu_autodetect":   types.StringType,
}}

// Attributes describes the members of a topology.
func Attributes() map[string]schema.Attribute {
	count := func(description string) schema.Attribute {
		return schema.Int64Attribute{MarkdownDescription: description, Computed: true}
	}
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Computed: true}
	}
	return map[string]schema.Attribute{
		"cores":            count("Physical cores, which are Slurm's CPUs."),
		"sockets":          count("Slurm's `Sockets`."),
		"cores_per_socket": count("Slurm's `CoresPerSocket`."),
		"threads_per_core": count("Always 1: PCS turns SMT off."),
		"socket_kind":      text("What a socket stands for: `core`, `socket`, `numa` or `l3cache`."),
		"origin":           text("`custom` if `Sockets` is set, `default` if PCS uses the NUMA domains, and `unset` for one core per socket."),
		"gpu_autodetect":   text("The `AutoDetect` mode in effect, or null."),
	}
}

// Value converts a topology. What is not known of it is null.
func Value(topology slurm.Topology) types.Object {
	return types.ObjectValueMust(Type.AttrTypes, members(topology))
}

func members(topology slurm.Topology) map[string]attr.Value {
	return map[string]attr.Value{
		"cores":            base.CountOrNull(topology.Cores),
		"sockets":          base.CountOrNull(topology.Sockets),
		"cores_per_socket": base.CountOrNull(topology.CoresPerSocket),
		"threads_per_core": types.Int64Value(slurm.ThreadsPerCore),
		"socket_kind":      base.StringOrNull(string(topology.SocketKind)),
		"origin":           base.StringOrNull(string(topology.Origin)),
		"gpu_autodetect":   base.StringOrNull(topology.GPUAutodetect),
	}
}

// Planned is the topology that will hold at apply, under whichever of the
// versions apply meets. Each member that might not is unknown.
func Planned(instanceTypes pcs.InstanceTypes, versions []slurm.Version, custom slurm.Custom) types.Object {
	layoutKnown, autodetectKnown := slurm.Derivable(custom)
	if !instanceTypes.Specs.Known || !layoutKnown {
		return types.ObjectUnknown(Type.AttrTypes)
	}
	planned := members(slurm.Derive(instanceTypes.Specs.Value, versions[0], custom))
	for _, version := range versions[1:] {
		for name, other := range members(slurm.Derive(instanceTypes.Specs.Value, version, custom)) {
			if !other.Equal(planned[name]) {
				planned[name] = unknownLike(other)
			}
		}
	}
	for name, member := range planned {
		followsCores := instanceTypes.CoresUnknown && (name == "cores" || name == "cores_per_socket" || name == "sockets" && custom.Slurm.Get("Sockets") == "")
		if followsCores || instanceTypes.Tentative && member.IsNull() || !autodetectKnown && name == "gpu_autodetect" {
			planned[name] = unknownLike(member)
		}
	}
	return types.ObjectValueMust(Type.AttrTypes, planned)
}

func unknownLike(member attr.Value) attr.Value {
	if _, isCount := member.(types.Int64); isCount {
		return types.Int64Unknown()
	}
	return types.StringUnknown()
}

// WithUnknownAutodetect is for a plan in which the group's gres records cannot be seen.
func WithUnknownAutodetect(planned types.Object) types.Object {
	if !base.Known(planned) {
		return planned
	}
	attributes := planned.Attributes()
	attributes["gpu_autodetect"] = types.StringUnknown()
	return types.ObjectValueMust(Type.AttrTypes, attributes)
}
