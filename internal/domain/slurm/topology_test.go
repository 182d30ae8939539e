package slurm

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// parse reads "Name=value Other=value", where a value of ? is not known yet, and ␣ is a space.
func parse(text string) Settings {
	settings := Settings{}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		settings[name] = strings.NewReplacer("?", unknown, "␣", " ").Replace(value)
	}
	return settings
}

// node takes space-separated types, and gres records separated by semicolons.
func node(t *testing.T, types string, version Version, settings, gres string) Node {
	t.Helper()
	n := Node{Subject: Subject{Name: `node group "g"`, Version: fact.Is(version)}, Types: fact.Is[[]hardware.Spec](nil), Custom: Custom{Slurm: parse(settings)}}
	if !version.Known() {
		n.Version = fact.Lacking[Version]("set `slurm_version`")
	}
	for name := range strings.FieldsSeq(types) {
		spec, ok := hardware.Catalog(nil).Lookup(name)
		if !ok {
			t.Fatalf("%s is not in the table", name)
		}
		n.Types.Value = append(n.Types.Value, spec)
	}
	for record := range strings.SplitSeq(gres, ";") {
		if record != "" {
			n.Custom.Gres = append(n.Custom.Gres, parse(record))
		}
	}
	return n
}

func TestDerive(t *testing.T) {
	tests := []struct {
		types          string
		version        Version
		settings, gres string
		want           Topology
	}{
		{"p5.48xlarge", V2511, "Sockets=2", "", Topology{96, 2, 48, KindSocket, OriginCustom, ""}},
		{"hpc7a.96xlarge", V2511, "sockets=24 parameters=L3CACHE_AS_SOCKET", "", Topology{192, 24, 8, KindL3Cache, OriginCustom, ""}},
		{"hpc6a.48xlarge", V2505, "", "", Topology{96, 96, 1, KindCore, OriginUnset, ""}},
		{"hpc6a.48xlarge", V2511, "", "", Topology{96, 96, 1, KindCore, OriginUnset, ""}},
		{"hpc6a.48xlarge", V2511, "Parameters=numa_node_as_socket", "", Topology{96, 96, 1, KindCore, OriginUnset, ""}},
		{"hpc6a.48xlarge", V2605, "", "", Topology{96, 4, 24, KindNUMA, OriginDefault, ""}},
		{"hpc6a.48xlarge", 2711, "", "", Topology{96, 4, 24, KindNUMA, OriginDefault, ""}},
		{"hpc6a.48xlarge", V2605, "Sockets=2", "", Topology{96, 2, 48, KindSocket, OriginCustom, ""}},
		{"hpc6a.48xlarge hpc7a.48xlarge", V2605, "", "", Topology{96, 96, 1, KindCore, OriginUnset, ""}},
		{"p5.48xlarge", V2605, "", "", Topology{96, 2, 48, KindNUMA, OriginDefault, "full"}},
		{"p5.48xlarge", V2605, "", "Name=nic Count=4", Topology{96, 2, 48, KindNUMA, OriginDefault, "full"}},
		{"p5.48xlarge", V2605, "", "Name=gpu File=/dev/nvidia[0-7]", Topology{96, 2, 48, KindNUMA, OriginDefault, ""}},
		{"p5.48xlarge", V2605, "", "Name=nic AutoDetect=off", Topology{96, 2, 48, KindNUMA, OriginDefault, ""}},
		{"p5.48xlarge", V2511, "Sockets=2", "AutoDetect=NVML", Topology{96, 2, 48, KindSocket, OriginCustom, "nvml"}},
		// What the table lacks stays unknown.
		{"p5e.48xlarge", V2605, "", "", Topology{96, 0, 0, KindNUMA, OriginDefault, "full"}},
		{"p5e.48xlarge p5.48xlarge", V2605, "", "", Topology{Cores: 96}},
		{"c6a.48xlarge hpc7a.96xlarge", V2511, "Sockets=2", "", Topology{0, 2, 0, KindSocket, OriginCustom, ""}},
		{"hpc7a.96xlarge", V2511, "Sockets=5", "", Topology{192, 5, 0, KindSocket, OriginCustom, ""}},
	}
	for _, test := range tests {
		if got, _ := node(t, test.types, test.version, test.settings, test.gres).Topology(); got != test.want {
			t.Errorf("%s on %s with %q %q:\n got %#v\nwant %#v", test.types, test.version, test.settings, test.gres, got, test.want)
		}
	}
}

// Whatever the rules let through has sockets x cores per socket = cores.
func TestSocketsTimesCoresPerSocketIsCores(t *testing.T) {
	random := rand.New(rand.NewPCG(2511, 2605))
	parameters := []string{"", " Parameters=" + numaAsSocket, " Parameters=" + l3AsSocket}
	for _, spec := range hardware.EC2Types() {
		for _, version := range append(slices.Clone(Releases), 2611) {
			for _, sockets := range []int{0, spec.Sockets, spec.NUMANodes, spec.L3Domains, 1 + random.IntN(spec.Cores+1)} {
				settings := ""
				if sockets > 0 {
					settings = "Sockets=" + strconv.Itoa(sockets) + parameters[random.IntN(len(parameters))]
				}
				n := node(t, spec.Name, version, settings, "")
				var report rule.Report
				n.Check(&report)
				refused := slices.ContainsFunc(report.Findings, func(f rule.Finding) bool { return f.Rule == socketsDivide || f.Rule == settingVersion })
				if wrong := sockets > 0 && (version < V2511 || spec.Cores%sockets != 0); refused != wrong {
					t.Fatalf("%s on %s with %q: refused is %t", spec.Name, version, settings, refused)
				}
				got, _ := n.Topology()
				lacksNUMA := sockets == 0 && version >= V2605 && spec.NUMANodes == 0
				if !refused && (got.Cores != spec.Cores || (got.Sockets*got.CoresPerSocket == spec.Cores) == lacksNUMA) {
					t.Fatalf("%s on %s with %q: %#v", spec.Name, version, settings, got)
				}
			}
		}
	}
}
