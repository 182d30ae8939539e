package slurm

import (
	"fmt"
	"slices"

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

var memorySize = rule.Register(rule.Rule{
	ID: "memory-size", Severity: rule.Error, Area: areaTopology, Source: sourceSettings, Inputs: hardwareInputs,
	FiresWhen: "`RealMemory` is above an instance type's memory. Above 95% of it, where nodes drain in practice, it warns.",
})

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

func (n Node) checkMemory(report *rule.Report, settings screened) {
	memory, isSet := settings.number("RealMemory")
	if !isSet {
		return
	}
	if reserved, isSet := settings.number("MemSpecLimit"); isSet && reserved >= memory {
		report.Add(n.conflict(settings, "MemSpecLimit", "RealMemory").As(rule.Warning).
			Because("MemSpecLimit = %d would leave nothing of RealMemory = %d for jobs, so Slurm ignores it. Make it less.", reserved, memory))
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
		report.Add(settingValue.At(settings.path("CpuSpecList"), "CpuSpecList of %s names CPU %d", n.Name, slices.Max(ids)).As(rule.Warning).
			Because("%s has CPUs 0 to %d%s. Slurm ignores the whole list.", spec.Name, spec.Cores-1, smtNote(spec)))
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
