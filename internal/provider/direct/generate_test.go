package direct_test

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const groupType = "hpc_compute_node_group"

// samples are valid configurations that between them set most arguments. The first of each type is the plainest.
var samples = map[string][]string{
	groupType: {
		`{"cluster": "research", "name": "cfd", "instance_types": ["hpc7a.96xlarge"], "subnet_ids": ["subnet-0a"], "max_instance_count": 1,
		  "launch_template": {"id": "lt-0a", "version": "3"}, "iam_instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/node",
		  "slurm_version": "25.11", "slurm_settings": {"Sockets": "24", "Parameters": "l3cache_as_socket"}}`,
		`{"cluster": "research", "name_prefix": "gpu-", "instance_types": ["p5.48xlarge", "p5en.48xlarge"], "subnet_ids": ["subnet-0a", "subnet-0b"],
		  "launch_template": {"id": "lt-0b", "version": "$Latest"}, "iam_instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/gpu",
		  "min_instance_count": 2, "max_instance_count": 8, "purchase_option": "SPOT", "spot_allocation_strategy": "lowest-price",
		  "ami_id": "ami-0a", "scale_down_idle_seconds": 60, "slurm_settings": {"Sockets": "5"}, "gres": [{"AutoDetect": "nvml"}],
		  "tags": {"team": "cfd"}, "checks": {"sockets-divide": "warning"}, "timeouts": {"create": "1h"},
		  "lifecycle_actions": {"node_ready": [
		    {"name": "mount", "script_location": "s3://scripts/mount", "arguments": ["/scratch"]},
		    {"name": "greet", "script_location": "https://example.com/greet", "on_error": "CONTINUE"}]}}`,
	},
	"hpc_cluster": {
		`{"name": "research", "size": "SMALL", "slurm_version": "25.11", "subnet_id": "subnet-0a"}`,
		`{"name": "research", "size": "LARGE", "slurm_version": "26.05", "subnet_id": "subnet-0b", "security_group_ids": ["sg-0a"],
		  "network_type": "IPV6", "scale_down_idle_seconds": 60, "accounting": {"mode": "STANDARD"}, "slurm_rest": {"mode": "STANDARD"},
		  "slurm_settings": {"Prolog": "/bin/true", "Sockets": "2"}, "cgroup_settings": {"ConstrainCores": "yes"}, "tags": {"team": "cfd"}}`,
	},
	"hpc_queue": {
		`{"cluster": "research", "name": "batch", "compute_node_group_ids": ["pcs_a"]}`,
		`{"cluster": "training", "name": "long", "compute_node_group_ids": ["pcs_a", "pcs_b"], "slurm_version": "25.11", "slurm_settings": {"MaxTime": "60"}}`,
	},
	"hpc_slurm_custom_settings": {
		`{"cluster": "research", "queue": "batch", "settings": {"Default": "YES"}}`,
		`{"cluster": "research", "compute_node_group": "cfd", "instance_types": ["hpc7a.96xlarge"], "slurm_version": "26.05",
		  "settings": {"Sockets": "2"}, "gres": [{"Name": "gpu", "Count": "1"}]}`,
	},
	"hpc_capacity_block_association": {
		`{"cluster": "research", "compute_node_group": "gpu", "capacity_reservation_id": "cr-0123456789abcdef0"}`,
		`{"cluster": "research", "compute_node_group": "cfd", "capacity_reservation_id": "cr-0123456789abcdef1",
		  "instance_types": ["p4de.24xlarge"], "slurm_version": "25.11", "expiry_warning": "24h"}`,
	},
}

// generator makes configurations of one type.
type generator struct {
	*rand.Rand
	samples []tftypes.Value
}

func newGenerator(typeName string, valueType tftypes.Type) generator {
	g := generator{Rand: rand.New(rand.NewPCG(1, 2))}
	for _, text := range samples[typeName] {
		g.samples = append(g.samples, fromJSON(valueType, text))
	}
	return g
}

func (g generator) sample() tftypes.Value { return g.samples[g.IntN(len(g.samples))] }

// vary takes some arguments from another sample, and disturbs up to two values at any depth.
func (g generator) vary(config tftypes.Value) tftypes.Value {
	members, others := membersOf(config), membersOf(g.sample())
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if g.IntN(8) == 0 {
			members[name] = others[name]
		}
	}
	config = tftypes.NewValue(config.Type(), members)
	for range g.IntN(3) {
		places := placesIn(config)
		chosen := places[g.IntN(len(places))]
		config = must(tftypes.Transform(config, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
			if at.Equal(chosen) {
				return g.disturb(value.Type()), nil
			}
			return value, nil
		}))
	}
	return config
}

// placesIn is sorted, so that a seed always gives the same configurations.
func placesIn(value tftypes.Value) []*tftypes.AttributePath {
	places := map[string]*tftypes.AttributePath{}
	must(value, tftypes.Walk(value, func(at *tftypes.AttributePath, _ tftypes.Value) (bool, error) {
		if len(at.Steps()) > 0 {
			places[at.String()] = at
		}
		return true, nil
	}))
	var sorted []*tftypes.AttributePath
	for _, name := range slices.Sorted(maps.Keys(places)) {
		sorted = append(sorted, places[name])
	}
	return sorted
}

// disturb gives an unknown value, a null, or one that few attributes accept.
func (g generator) disturb(valueType tftypes.Type) tftypes.Value {
	switch g.IntN(3) {
	case 0:
		return tftypes.NewValue(valueType, tftypes.UnknownValue)
	case 1:
		return tftypes.NewValue(valueType, nil)
	}
	odd := []string{`{}`}
	switch {
	case valueType.Is(tftypes.String):
		odd = []string{`""`, `"not valid!"`}
	case valueType.Is(tftypes.Number):
		odd = []string{`-2`, `0`, `1.5`, `1e30`}
	case valueType.Is(tftypes.Bool):
		odd = []string{`true`}
	case valueType.Is(tftypes.List{}), valueType.Is(tftypes.Set{}):
		odd = []string{`[]`, `[null]`}
	case valueType.Equal(tftypes.Map{ElementType: tftypes.String}):
		odd = []string{`{}`, `{"hpc:owner": "me"}`}
	}
	return fromJSON(valueType, odd[g.IntN(len(odd))])
}

// applied stands for the state that applying a plan leaves: nothing in it is unknown.
func applied(planned tftypes.Value) tftypes.Value {
	return must(tftypes.Transform(planned, func(_ *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		switch {
		case value.IsKnown():
			return value, nil
		case value.Type().Is(tftypes.String):
			return tftypes.NewValue(tftypes.String, "pcs_made"), nil
		}
		return tftypes.NewValue(value.Type(), nil), nil
	}))
}
