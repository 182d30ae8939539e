package slurm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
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
		FiresWhen: "GPU autodetection is on and the nodes have no socket layout, so they would be INVALID_REG. " +
			"It only warns of types with one NUMA domain, which register.",
	})
	socketsHardware = rule.Register(rule.Rule{
		ID: "sockets-hardware", Severity: rule.Warning, Area: areaTopology, Source: sourceTopology, Inputs: nodeInputs,
		FiresWhen: "`Sockets` divides the cores but is not the real count of that kind of domain. It is an error when GPUs are " +
			"autodetected on a type with several NUMA domains and `Sockets` is not their number, whatever `Parameters` says.",
	})
	topologyUnset = rule.Register(rule.Rule{
		ID: "topology-unset", Severity: rule.Warning, Area: areaTopology, Source: sourceTopology, Inputs: nodeInputs,
		FiresWhen: "On Slurm 26.05 or later the instance types differ in NUMA domains, so PCS sets no default layout.",
	})
)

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
			Because("PCS does not know how many L3 cache domains a node has.%s", n.layoutAdvice()))
	default:
		n.checkDefaultLayout(report, records)
	}
}

// draining finds an instance type whose nodes would not register. Slurm takes a GPU whose cores are exactly one
// configured socket or all of the node's, and the cores of a detected GPU are those of its NUMA domain.
func (n Node) draining() (hardware.Spec, bool) {
	topology, _ := n.Topology()
	for _, spec := range n.Types.Value {
		if n.detectsCores(spec) && spec.NUMANodes > 1 && spec.NUMANodes != topology.Sockets {
			return spec, true
		}
	}
	return hardware.Spec{}, false
}

// postponeUnknownNUMA reports whether draining lacks the NUMA count of an instance type.
func (n Node) postponeUnknownNUMA(report *rule.Report, judging *rule.Rule) bool {
	for _, spec := range n.Types.Value {
		if n.detectsCores(spec) && spec.NUMANodes == 0 {
			report.Postpone(fmt.Sprintf("could not check Sockets, which GPU autodetection needs to be the number of NUMA domains: "+
				"the hardware table lacks that of %s; give it in the provider's `hardware` argument", spec.Name), judging)
			return true
		}
	}
	return false
}

func (n Node) checkSockets(report *rule.Report, settings screened) {
	types, _ := n.Types.For(report, socketsDivide, socketsHardware)
	topology, _ := n.Topology()
	at := settings.path("Sockets")
	for _, spec := range types {
		if spec.Cores%topology.Sockets != 0 {
			report.Add(socketsDivide.At(at, "Sockets = %d does not divide the %d cores of %s", topology.Sockets, spec.Cores, n.Name).
				Because("%s has %d cores%s.%s", spec.Name, spec.Cores, smtNote(spec), n.layoutAdvice()))
			return
		}
	}
	unlike := socketsHardware.At(at, "Sockets = %d does not match the hardware of %s", topology.Sockets, n.Name)
	if spec, drains := n.draining(); drains {
		report.Add(unlike.As(rule.Error).Because("%s has %d NUMA domains. With AutoDetect=%s the cores of a GPU are one of those, and Slurm "+
			"wants them to be exactly one socket, whatever Parameters says. Every node would boot, bill and be drained as INVALID_REG.%s",
			spec.Name, spec.NUMANodes, topology.GPUAutodetect, n.layoutAdvice()))
		return
	}
	postponed := n.postponeUnknownNUMA(report, socketsHardware)
	if settings.Get("Parameters") == unknown {
		return
	}
	for _, spec := range types {
		actual := topology.SocketKind.count(spec)
		if actual == 0 && spec.Cores > 0 && !postponed {
			report.Postpone(fmt.Sprintf("the hardware table lacks the %s of %s; give them in the provider's `hardware` argument",
				topology.SocketKind.plural(), spec.Name), socketsHardware)
		}
		if actual != 0 && actual != topology.Sockets {
			report.Add(unlike.Because("%s has %d %s. Slurm would bind tasks along boundaries that the hardware does not have.%s",
				spec.Name, actual, topology.SocketKind.plural(), n.layoutAdvice()))
			return
		}
	}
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
	_, typesKnown := n.Types.For(report, judging)
	topology, _ := n.Topology()
	switch {
	case topology.Origin == "":
		report.Postpone("the hardware table lacks the NUMA domains of an instance type; give them in the provider's `hardware` argument", judging)
	case topology.Origin != OriginUnset:
	case detecting >= 0 && (!typesKnown || slices.ContainsFunc(n.Types.Value, n.detectsCores)):
		n.checkDetectionWithoutSockets(report, records[detecting].path("AutoDetect"))
	case version >= V2605:
		report.Add(topologyUnset.At(rule.Attr("instance_types"), "PCS sets no socket layout for %s", n.Name).
			Because("Its instance types differ in NUMA domains (%s), so Slurm sees one core per socket and GPUs are not "+
				"autodetected by default.%s", numaCounts(n.Types.Value), n.layoutAdvice()))
	}
}

func (n Node) checkDetectionWithoutSockets(report *rule.Report, at rule.Path) {
	severity, effect := rule.Warning, "Slurm takes that on a type with one NUMA domain, but AWS asks for Sockets."
	if spec, drains := n.draining(); drains {
		severity, effect = rule.Error, fmt.Sprintf("The cores of a GPU are one of the %d NUMA domains of %s and would span many sockets, "+
			"so every node would boot, bill and be drained as INVALID_REG.", spec.NUMANodes, spec.Name)
	} else if n.postponeUnknownNUMA(report, autodetectNeedsSockets) || !n.Types.Known {
		effect = "Unless they have only one NUMA domain, every node would boot, bill and be drained as INVALID_REG."
	}
	report.Add(autodetectNeedsSockets.At(at, "GPU autodetection on %s needs Sockets", n.Name).As(severity).
		Because("On Slurm %s these nodes have one core per socket. %s%s If an hpc_slurm_custom_settings is to give Sockets, give it gres too, "+
			"so that both arrive in one update.", n.Version.Value, effect, n.layoutAdvice()))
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
