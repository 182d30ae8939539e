package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var gresRecord = rule.Register(rule.Rule{
	ID: "gres-record", Severity: rule.Error, Area: areaTopology, Inputs: nodeInputs,
	Source: "https://docs.aws.amazon.com/pcs/latest/userguide/gres-custom-settings.html",
	FiresWhen: "PCS would reject a gres record or the `Gres` setting, slurmd would exit on them, or the node would be drained because " +
		"they disagree with each other, its sockets or its hardware. What Slurm ignores, and a record that no job could request, only warn.",
})

var nvidiaDevice = regexp.MustCompile(`^/dev/nvidia(\d+)$`)

// inSetting stands in a fault's record when it is the Gres setting that is at fault.
const inSetting = -1

// fault is what is wrong with one key of a record, or with the whole record if key is empty.
type fault struct {
	record               int
	key, summary, detail string
	severity             rule.Severity
}

func faultf(record int, key, summary, detailFormat string, args ...any) *fault {
	return &fault{record: record, key: key, summary: summary, detail: fmt.Sprintf(detailFormat, args...), severity: rule.Error}
}

// fatalIf makes the fault a warning unless it keeps the node from registering.
func (f *fault) fatalIf(fatal bool) *fault {
	if f != nil && !fatal {
		f.severity = rule.Warning
	}
	return f
}

func (f *fault) warning() *fault { return f.fatalIf(false) }

func (f *fault) isFatal() bool { return f != nil && f.severity == rule.Error }

// worst returns the first fatal fault, or else the first. The others often follow from it.
func worst(faults ...*fault) *fault {
	var first *fault
	for _, found := range faults {
		if found.isFatal() {
			return found
		}
		if first == nil {
			first = found
		}
	}
	return first
}

func (n Node) checkGres(report *rule.Report, settings screened, records []screened) {
	if len(records) > 0 && n.Version.Value.Before(V2511) && !slices.ContainsFunc(n.Custom.Gres, Settings.HasUnknown) {
		report.Add(settingVersion.At(FieldGres.Path(), "gres of %s is documented only from Slurm %s", n.Name, V2511).As(rule.Warning).
			Because("The cluster runs Slurm %s, on which PCS may refuse gres records.", n.Version.Value))
	}
	var faults []*fault
	for i, record := range n.Custom.Gres {
		if isGPURecord(record) || record.isSet("Cores") {
			n.Types.For(report, gresRecord)
		}
		if !record.HasUnknown() {
			faults = append(faults, n.recordFault(i))
		}
	}
	// A faulty record would be reported again for what it does to the others, and to the Gres setting.
	if !slices.ContainsFunc(faults, (*fault).isFatal) && !slices.ContainsFunc(n.Custom.Gres, Settings.HasUnknown) {
		for _, resource := range n.resources() {
			faults = append(faults, resource.fault())
		}
	}
	for _, found := range faults {
		if found != nil {
			report.Add(n.gresFinding(found, settings, records))
		}
	}
}

func (n Node) gresFinding(found *fault, settings screened, records []screened) rule.Finding {
	at, subject := settings.path("Gres"), "Gres"
	if found.record != inSetting {
		at, subject = records[found.record].at, fmt.Sprintf("Record %d in the gres", found.record+1)
	}
	if found.key != "" {
		at = records[found.record].path(found.key)
	}
	return gresRecord.At(at, "%s of %s %s", subject, n.Name, found.summary).As(found.severity).Because("%s", found.detail)
}

// recordFault finds what slurmd objects to as it reads a record, which it does whether or not Gres has a use for it.
func (n Node) recordFault(i int) *fault {
	records := n.Custom.Gres
	faults := []*fault{declarationFault(i, records[i]), detectorFault(i, records), n.flagsFault(i)}
	for _, spec := range n.Types.Value {
		faults = append(faults, deviceFault(i, records[i], spec))
	}
	return worst(faults...)
}

func declarationFault(i int, record Settings) *fault {
	name := declaredName(record)
	devices, _ := parseDevices(record.Get("File"))
	parts, _ := parseDevices(record.Get("MultipleFiles"))
	amount, _ := declaredCount(record)
	switch {
	case name == "":
		return faultf(i, "", "declares nothing", "A record needs Name, or an AutoDetect other than off.")
	case len(devices) > 0 && len(parts) > 0:
		return faultf(i, "MultipleFiles", "has both File and MultipleFiles", "Keep one of them.")
	case name == "gpu" && !hasFiles(record) && !autodetects(record):
		return faultf(i, "Name", "has no devices", "Name = gpu needs File, MultipleFiles or an AutoDetect other than off.")
	case !record.isSet("Name") && len(record) > 1:
		return faultf(i, "", "has no Name", "Slurm reads only the AutoDetect of such a record. Add Name = \"gpu\".").warning()
	case len(parts) == 1:
		return faultf(i, "MultipleFiles", "has only one of MultipleFiles", "slurmd exits on that. Use File.")
	case len(parts) > 0 && !isShared(name) && amount != 1:
		return faultf(i, "Count", "counts other than its files", "Count is %s, and MultipleFiles describes one device.", record.Get("Count"))
	case len(devices) > 0 && !isShared(name) && amount != float64(len(devices)):
		return faultf(i, "Count", "counts other than its files", "Count is %s, and File names %d.", record.Get("Count"), len(devices))
	}
	return nil
}

func detectorFault(i int, records []Settings) *fault {
	first := slices.IndexFunc(records, func(record Settings) bool { return record.isSet("AutoDetect") })
	if records[i].isSet("AutoDetect") && !records[i].Lists("AutoDetect", records[first].Get("AutoDetect")) {
		return faultf(i, "AutoDetect", "names a second detector", "A node has one AutoDetect value, of which off is one, and an earlier record has %s.",
			records[first].Get("AutoDetect"))
	}
	return nil
}

func (n Node) flagsFault(i int) *fault {
	record := n.Custom.Gres[i]
	if !record.isSet("Name") || !record.isSet("Flags") {
		return nil
	}
	has := func(flag string) bool { return record.Lists("Flags", flag) }
	if has("no_gpu_env") && slices.ContainsFunc(gpuEnvFlags, has) {
		return faultf(i, "Flags", "has flags that exclude each other", "no_gpu_env excludes %s.", strings.Join(gpuEnvFlags, ", "))
	}
	earlier, found := n.flagsBefore(i)
	if found && n.setsFlags(record) && !slices.Equal(n.effectiveFlags(n.Custom.Gres[earlier]), n.effectiveFlags(record)) {
		return faultf(i, "Flags", fmt.Sprintf("has other Flags than record %d", earlier+1),
			"slurmd exits on that. Give every record with Name = %s the same Flags.", record.Get("Name"))
	}
	if has("one_sharing") && has("all_sharing") {
		return faultf(i, "Flags", "has flags that exclude each other", "one_sharing excludes all_sharing. Keep one of them.").warning()
	}
	return nil
}

// flagsBefore finds the record whose flags slurmd compares with record i's. It remembers only the last record that
// set any, which a GPU record without them does too, unless it inherits them.
func (n Node) flagsBefore(i int) (int, bool) {
	records, last := n.Custom.Gres, -1
	for j, record := range records[:i] {
		inherits := last >= 0 && declaredName(records[last]) == declaredName(record)
		if record.isSet("Name") && (n.setsFlags(record) || declaredName(record) == "gpu" && !inherits) {
			last = j
		}
	}
	return last, last >= 0 && declaredName(records[last]) == declaredName(records[i]) && !records[last].HasUnknown()
}

// comparedFlags must be the same in the records of one name. Slurm 24.11 compares more of them than 26.05.
func (n Node) comparedFlags() []string {
	flags := append([]string{"no_gpu_env"}, gpuEnvFlags...)
	if n.Version.Value.Before(after2411) {
		return append(flags, "CountOnly", "explicit", "one_sharing")
	}
	return flags
}

func (n Node) setsFlags(record Settings) bool {
	return record.isSet("Flags") && (n.Version.Value.Before(after2411) || countOf(record.Get("Flags"), n.comparedFlags()...) > 0)
}

func (n Node) effectiveFlags(record Settings) []string {
	if !n.setsFlags(record) {
		return gpuEnvFlags
	}
	return slices.DeleteFunc(n.comparedFlags(), func(flag string) bool { return !record.Lists("Flags", flag) })
}

func deviceFault(i int, record Settings, spec hardware.Spec) *fault {
	for _, key := range []string{"File", "MultipleFiles"} {
		devices, _ := parseDevices(record.Get(key))
		if record.isSet("Name") && countsGPUs(spec) && slices.ContainsFunc(devices, func(device string) bool { return deviceIndex(device) >= *spec.GPUs }) {
			return faultf(i, key, "names GPUs that do not exist", "%s has %d GPUs, numbered from 0. slurmd exits when a device is missing.", spec.Name, *spec.GPUs)
		}
	}
	return nil
}

func deviceIndex(device string) int {
	match := nvidiaDevice.FindStringSubmatch(device)
	if match == nil {
		return -1
	}
	index, _ := strconv.Atoi(match[1]) // Too many digits give the largest int.
	return index
}
