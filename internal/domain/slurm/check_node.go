package slurm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	areaTopology   = "Topology and GRES"
	sourceTopology = "https://docs.aws.amazon.com/pcs/latest/userguide/hardware-topology.html"

	// usableMemoryPercent is what PCS's own default appears to leave to Slurm.
	usableMemoryPercent = 95
)

var (
	hardwareInputs = []string{string(FieldSlurm), "instance_types"}
	nodeInputs     = []string{string(FieldSlurm), string(FieldGres), "instance_types", "slurm_version"}
)

var (
	socketsDivide = rule.Register(rule.Rule{
		ID: "sockets-divide", Severity: rule.Error, Area: areaTopology, Source: sourceTopology, Inputs: hardwareInputs,
		FiresWhen: "`Sockets` does not divide the physical cores of every instance type. PCS turns SMT off, so vCPUs do not count.",
	})
	l3NeedsSockets = rule.Register(rule.Rule{
		ID: "l3cache-needs-sockets", Severity: rule.Error, Area: areaTopology, Source: sourceTopology, Inputs: hardwareInputs,
		FiresWhen: "`Parameters = \"l3cache_as_socket\"` has no `Sockets` beside it, on any Slurm version.",
	})
	autodetectNeedsSockets = rule.Register(rule.Rule{
		ID: "autodetect-needs-sockets", Severity: rule.Error, Area: areaTopology, Source: sourceTopology, Inputs: nodeInputs,
		FiresWhen: "GPU autodetection is on and the nodes have no socket layout, so they would be INVALID_REG.",
	})
	socketsHardware = rule.Register(rule.Rule{
		ID: "sockets-hardware", Severity: rule.Warning, Area: areaTopology, Source: sourceTopology, Inputs: nodeInputs,
		FiresWhen: "`Sockets` divides the cores but is not the real count of that kind of domain. An error while GPU autodetection is active.",
	})
	topologyUnset = rule.Register(rule.Rule{
		ID: "topology-unset", Severity: rule.Warning, Area: areaTopology, Source: sourceTopology, Inputs: nodeInputs,
		FiresWhen: "On Slurm 26.05 or later the instance types differ in NUMA domains, so PCS sets no default layout.",
	})
	memorySize = rule.Register(rule.Rule{
		ID: "memory-size", Severity: rule.Error, Area: areaTopology, Source: sourceSettings, Inputs: hardwareInputs,
		FiresWhen: "`RealMemory` is above an instance type's memory. Above 95% of it, where nodes drain in practice, it warns.",
	})
)

// Node is what decides how Slurm sees the nodes of one group.
type Node struct {
	Subject
	// Types has one Spec for each instance type; that of a type which nothing describes has only its name.
	Types  fact.Of[[]hardware.Spec]
	Custom Custom
}

// Check runs every rule on a group's settings and gres records.
func (n Node) Check(report *rule.Report) {
	settings := n.screen(report, LevelGroup, FieldSlurm.Path(), n.Custom.Slurm)
	records := make([]screened, len(n.Custom.Gres))
	sound := Custom{Slurm: settings.Settings}
	for i, record := range n.Custom.Gres {
		records[i] = n.screen(report, LevelGres, FieldGres.Path().Index(i), record)
		sound.Gres = append(sound.Gres, records[i].Settings)
	}
	n.Custom = sound

	n.checkMemory(report, settings)
	n.checkReservedCores(report, settings)
	n.checkLayout(report, settings, records)
	n.checkGres(report, settings, records)
}

// CheckFields is Check for the owner of some fields. It leaves out the faults that the other fields have by themselves.
func (n Node) CheckFields(report *rule.Report, fields []Field) {
	rest := n
	rest.Custom = n.Custom.With(UnknownCustom(), fields...)
	var theirs rule.Report
	rest.Check(&theirs)
	n.Check(report)
	report.Findings = slices.DeleteFunc(report.Findings, func(finding rule.Finding) bool {
		return slices.ContainsFunc(theirs.Findings, func(other rule.Finding) bool { return other.Title() == finding.Title() })
	})
}

// Topology derives the node's topology, and reports whether all that decides it is known.
func (n Node) Topology() (Topology, bool) {
	_, derivable := Derivable(n.Custom)
	return Derive(n.Types.Value, n.Version.Value, n.Custom), derivable && n.Types.Known && n.Version.Known
}

func (n Node) checkLayout(report *rule.Report, settings screened, records []screened) {
	usesL3 := settings.Lists("Parameters", l3AsSocket)
	switch sockets := settings.Get("Sockets"); {
	case usesL3 && settings.Lists("Parameters", numaAsSocket):
		report.Add(settingConflict.At(settings.path("Parameters"), "%s conflicts with %s on %s", l3AsSocket, numaAsSocket, n.Name).
			Because("A socket is either a NUMA domain or an L3 cache domain. Keep one of them."))
	case sockets == unknown:
	case sockets != "":
		n.checkSockets(report, settings)
	case usesL3:
		report.Add(l3NeedsSockets.At(settings.path("Parameters"), "%s on %s needs Sockets", l3AsSocket, n.Name).
			Because("PCS does not know how many L3 cache domains a node has.%s", layoutAdvice(n.Types.Value...)))
	default:
		n.checkDefaultLayout(report, records)
	}
}

func (n Node) checkSockets(report *rule.Report, settings screened) {
	types, _ := n.Types.For(report, socketsDivide, socketsHardware)
	topology, _ := n.Topology()
	at := settings.path("Sockets")
	for _, spec := range types {
		if spec.Cores%topology.Sockets != 0 {
			report.Add(socketsDivide.At(at, "Sockets = %d does not divide the %d cores of %s", topology.Sockets, spec.Cores, n.Name).
				Because("%s has %d cores%s.%s", spec.Name, spec.Cores, smtNote(spec), layoutAdvice(spec)))
			return
		}
	}
	if settings.Get("Parameters") == unknown {
		return
	}
	for _, spec := range types {
		actual := topology.SocketKind.count(spec)
		if actual == 0 && spec.Cores > 0 {
			report.Postpone(fmt.Sprintf("the hardware table lacks the %s of %s; give them in the provider's `hardware` argument",
				topology.SocketKind.plural(), spec.Name), socketsHardware)
		}
		if actual != 0 && actual != topology.Sockets {
			report.Add(n.unlikeHardware(at, topology, spec))
			return
		}
	}
}

func (n Node) unlikeHardware(at rule.Path, topology Topology, spec hardware.Spec) rule.Finding {
	severity, effect := rule.Warning, "Slurm would bind tasks along boundaries that the hardware does not have."
	if topology.GPUAutodetect != "" {
		severity = rule.Error
		effect = fmt.Sprintf("With AutoDetect=%s the GPUs' cores would not match the sockets, and the nodes would be INVALID_REG.", topology.GPUAutodetect)
	}
	return socketsHardware.At(at, "Sockets = %d does not match the hardware of %s", topology.Sockets, n.Name).As(severity).
		Because("%s has %d %s. %s%s", spec.Name, topology.SocketKind.count(spec), topology.SocketKind.plural(), effect, layoutAdvice(spec))
}

func (n Node) checkDefaultLayout(report *rule.Report, records []screened) {
	detecting := slices.IndexFunc(records, func(record screened) bool { return autodetects(record.Settings) })
	_, numaDiffers := shared(n.Types.Value, KindNUMA.count)
	var judging *rule.Rule
	switch {
	case detecting >= 0:
		judging = autodetectNeedsSockets
	case numaDiffers:
		judging = topologyUnset
	default:
		return
	}
	version, known := n.Version.For(report, judging)
	if !known {
		return
	}
	if version >= V2605 {
		n.Types.For(report, judging)
	}
	topology, _ := n.Topology()
	switch {
	case topology.Origin == "":
		report.Postpone("the hardware table lacks the NUMA domains of an instance type; give them in the provider's `hardware` argument", judging)
	case topology.Origin != OriginUnset:
	case detecting >= 0:
		report.Add(autodetectNeedsSockets.At(records[detecting].path("AutoDetect"), "GPU autodetection on %s needs Sockets", n.Name).
			Because("On Slurm %s these nodes have one core per socket. A GPU's cores would span many sockets, and every node "+
				"would boot, bill and be drained as INVALID_REG.%s If an hpc_slurm_custom_settings is to give Sockets, give it gres too, "+
				"so that both arrive in one update.", version, layoutAdvice(n.Types.Value...)))
	case version >= V2605:
		report.Add(topologyUnset.At(rule.Attr("instance_types"), "PCS sets no socket layout for %s", n.Name).
			Because("Its instance types differ in NUMA domains (%s), so Slurm sees one core per socket and GPUs are not "+
				"autodetected. Give each layout a group of its own, or set Sockets.", numaCounts(n.Types.Value)))
	}
}

func (n Node) checkMemory(report *rule.Report, settings screened) {
	memory, err := strconv.Atoi(settings.Get("RealMemory"))
	if err != nil {
		return
	}
	if reserved, err := strconv.Atoi(settings.Get("MemSpecLimit")); err == nil && reserved >= memory {
		report.Add(n.conflict(settings, "MemSpecLimit", "RealMemory").
			Because("MemSpecLimit = %d leaves nothing of RealMemory = %d for jobs.", reserved, memory))
	}
	types, _ := n.Types.For(report, memorySize)
	types = slices.DeleteFunc(slices.Clone(types), func(spec hardware.Spec) bool { return spec.MemoryMiB == 0 })
	if len(types) == 0 {
		return
	}
	smallest := slices.MinFunc(types, func(a, b hardware.Spec) int { return a.MemoryMiB - b.MemoryMiB })
	usable := smallest.MemoryMiB * usableMemoryPercent / 100
	if memory <= usable {
		return
	}
	finding := memorySize.At(settings.path("RealMemory"), "RealMemory = %d is more than the nodes of %s can offer", memory, n.Name).
		Because("%s has %d MiB, of which the operating system keeps some. Slurm drains a node that reports less than "+
			"RealMemory. Use at most %d (%d%%), or leave it out.", smallest.Name, smallest.MemoryMiB, usable, usableMemoryPercent)
	if memory <= smallest.MemoryMiB {
		finding = finding.As(rule.Warning)
	}
	report.Add(finding)
}

func (n Node) checkReservedCores(report *rule.Report, settings screened) {
	ids, ok := parseIDs(settings.Get("CpuSpecList"))
	if !ok {
		return
	}
	types, _ := n.Types.For(report, settingValue)
	if spec, lacks := lackingCore(types, slices.Max(ids)); lacks {
		report.Add(settingValue.At(settings.path("CpuSpecList"), "CpuSpecList of %s names CPU %d", n.Name, slices.Max(ids)).
			Because("%s has CPUs 0 to %d%s.", spec.Name, spec.Cores-1, smtNote(spec)))
	}
}

func lackingCore(types []hardware.Spec, id int) (hardware.Spec, bool) {
	for _, spec := range types {
		if spec.Cores > 0 && id >= spec.Cores {
			return spec, true
		}
	}
	return hardware.Spec{}, false
}

func smtNote(spec hardware.Spec) string {
	if spec.VCPUs <= spec.Cores {
		return ""
	}
	return fmt.Sprintf(" (not %d: PCS turns SMT off)", spec.VCPUs)
}

func numaCounts(types []hardware.Spec) string {
	var counts []string
	for _, spec := range types {
		if spec.NUMANodes > 0 {
			counts = append(counts, fmt.Sprintf("%s has %d", spec.Name, spec.NUMANodes))
		}
	}
	return strings.Join(counts, ", ")
}

// layoutAdvice is a sentence, with a leading space, that lists the layouts which all the types really have.
func layoutAdvice(types ...hardware.Spec) string {
	cores, _ := shared(types, KindCore.count)
	sockets, _ := shared(types, KindSocket.count)
	numa, _ := shared(types, KindNUMA.count)
	l3, _ := shared(types, KindL3Cache.count)
	var options []string
	switch {
	case cores == 0:
		return " Set Sockets to the real count."
	case sockets > 0 && sockets == numa:
		options = append(options, fmt.Sprintf("Sockets = %d (sockets and NUMA domains, %d cores each)", sockets, cores/sockets))
	case sockets > 0:
		options = append(options, fmt.Sprintf("Sockets = %d (sockets, %d cores each)", sockets, cores/sockets))
	}
	if numa > 0 && numa != sockets {
		options = append(options, fmt.Sprintf("Sockets = %d with Parameters = %q (%d cores each)", numa, numaAsSocket, cores/numa))
	}
	if l3 > 0 {
		options = append(options, fmt.Sprintf("Sockets = %d with Parameters = %q (%d cores each)", l3, l3AsSocket, cores/l3))
	}
	if len(options) == 0 {
		return fmt.Sprintf(" Set Sockets to the count that lscpu shows on a node, which divides %d.", cores)
	}
	return " Use " + strings.Join(options, ", or ") + "."
}
