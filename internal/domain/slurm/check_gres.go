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
	FiresWhen: "PCS would reject a gres record or the `Gres` setting, or they name devices, cores or links that the hardware " +
		"does not have. A record that no job could request only warns.",
})

var (
	nvidiaDevice = regexp.MustCompile(`^/dev/nvidia(\d+)$`)
	migProfile   = regexp.MustCompile(`\dg\.\d+gb`)
	// detectorVendors maps each vendor's detector to how its GPU models start.
	detectorVendors = map[string]string{"nvml": "NVIDIA", "nvidia": "NVIDIA", "rsmi": "AMD", "oneapi": "Intel"}
)

// fault is what is wrong with one key of a record, or with the record if key is empty.
type fault struct{ key, summary, detail string }

func faultf(key, summary, detailFormat string, args ...any) *fault {
	return &fault{key: key, summary: summary, detail: fmt.Sprintf(detailFormat, args...)}
}

func (n Node) checkGres(report *rule.Report, settings screened, records []screened) {
	if len(records) > 0 && n.Version.Value.Before(V2511) && !slices.ContainsFunc(n.Custom.Gres, Settings.HasUnknown) {
		report.Add(settingVersion.At(FieldGres.Path(), "gres of %s is documented only from Slurm %s", n.Name, V2511).As(rule.Warning).
			Because("The cluster runs Slurm %s, on which PCS may refuse gres records.", n.Version.Value))
	}
	allSound := true
	for i, record := range records {
		if record.HasUnknown() {
			allSound = false
			continue
		}
		faults := recordFaults(record.Settings, n.Custom.Gres[:i])
		if len(faults) == 0 {
			faults = n.hardwareFaults(report, record.Settings, n.Custom.Gres[:i])
		}
		for _, found := range faults {
			allSound = false
			at := record.at
			if found.key != "" {
				at = record.path(found.key)
			}
			report.Add(gresRecord.At(at, "Record %d in the gres of %s %s", i+1, n.Name, found.summary).Because("%s", found.detail))
		}
	}
	// The Gres setting is judged against the records, so a faulty one would be reported twice.
	if entries, parsed := parseGresEntries(settings.Get("Gres")); allSound && (parsed || settings.Get("Gres") == "") {
		n.checkGresSetting(report, settings.path("Gres"), entries)
		n.checkRequestable(report, records, entries)
	}
}

func present(faults ...*fault) []*fault {
	return slices.DeleteFunc(faults, func(found *fault) bool { return found == nil })
}

func recordFaults(record Settings, earlier []Settings) []*fault {
	return present(declarationFault(record), detectorFault(record, earlier), flagsFault(record))
}

func declarationFault(record Settings) *fault {
	name := declaredName(record)
	devices, _ := parseDevices(record.Get("File"))
	amount, _ := declaredCount(record)
	switch {
	case name == "":
		return faultf("", "declares nothing", "A record needs Name, or an AutoDetect other than off.")
	case record.isSet("File") && record.isSet("MultipleFiles"):
		return faultf("MultipleFiles", "has both File and MultipleFiles", "Keep one of them.")
	case name == "gpu" && !record.isSet("File") && !record.isSet("MultipleFiles") && !autodetects(record):
		return faultf("Name", "has no devices", "Name = gpu needs File, MultipleFiles or an AutoDetect other than off.")
	case len(devices) > 0 && !isShared(name) && amount != float64(len(devices)):
		return faultf("Count", "counts other than its files", "Count is %s, and File names %d.", record.Get("Count"), len(devices))
	case record.isSet("Links") && len(devices) > 1:
		return faultf("Links", "has Links for several devices", "Links describes one device. Write a record for each.")
	case record.isSet("Links") && strings.Count(record.Get("Links"), "-1") != 1:
		return faultf("Links", "does not mark its own device", "Links has exactly one -1, at the device's own position.")
	}
	return nil
}

func detectorFault(record Settings, earlier []Settings) *fault {
	if first := explicitAutodetect(earlier); first != "" && autodetects(record) && !record.Lists("AutoDetect", first) {
		return faultf("AutoDetect", "names a second detector", "A node has one AutoDetect value, and an earlier record has %s.", first)
	}
	return nil
}

func flagsFault(record Settings) *fault {
	has := func(flag string) bool { return record.Lists("Flags", flag) }
	if has("one_sharing") && has("all_sharing") || has("no_gpu_env") && slices.ContainsFunc(gpuEnvFlags, has) {
		return faultf("Flags", "has flags that exclude each other", "one_sharing excludes all_sharing, and no_gpu_env excludes %s.", strings.Join(gpuEnvFlags, ", "))
	}
	return nil
}

func (n Node) hardwareFaults(report *rule.Report, record Settings, earlier []Settings) []*fault {
	if !isGPURecord(record) && !record.isSet("Cores") {
		return nil
	}
	types, _ := n.Types.For(report, gresRecord)
	faults := present(n.coresFault(record))
	for _, spec := range types {
		if found := gpuFault(record, earlier, spec); found != nil {
			return append(faults, found)
		}
	}
	return faults
}

func (n Node) coresFault(record Settings) *fault {
	cores, ok := parseIDs(record.Get("Cores"))
	if !ok {
		return nil
	}
	if spec, lacks := lackingCore(n.Types.Value, slices.Max(cores)); lacks {
		return faultf("Cores", "names cores that do not exist", "%s has cores 0 to %d%s.", spec.Name, spec.Cores-1, smtNote(spec))
	}
	topology, known := n.Topology()
	if !known || topology.CoresPerSocket == 0 {
		return nil
	}
	slices.Sort(cores)
	perSocket := map[int]int{}
	for _, core := range slices.Compact(cores) {
		perSocket[core/topology.CoresPerSocket]++
	}
	for _, named := range perSocket {
		if named != topology.CoresPerSocket {
			return faultf("Cores", "covers part of a socket", "Cores must cover whole sockets, which have %d cores each: 0-%d, and so on.",
				topology.CoresPerSocket, topology.CoresPerSocket-1)
		}
	}
	return nil
}

func gpuFault(record Settings, earlier []Settings, spec hardware.Spec) *fault {
	// EC2 counts a fraction of a GPU as none, though the node sees a device.
	if declaredName(record) != "gpu" || spec.GPUs == nil || *spec.GPUs == 0 && spec.GPUModel != "" {
		return nil
	}
	gpus := *spec.GPUs
	if vendor, ok := detectorVendors[strings.ToLower(record.Get("AutoDetect"))]; ok {
		if gpus == 0 || spec.GPUModel != "" && !strings.HasPrefix(spec.GPUModel, vendor) {
			return faultf("AutoDetect", "would detect nothing", "%s finds %s GPUs, and %s has none.", record.Get("AutoDetect"), vendor, spec.Name)
		}
	}
	// Trainium and Inferentia are not among EC2's GPUs, so their files cannot be counted.
	if strings.HasPrefix(record.Get("File"), "/dev/neuron") {
		return nil
	}
	devices, _ := parseDevices(record.Get("File"))
	declared := len(devices)
	for _, other := range earlier {
		if files, _ := parseDevices(other.Get("File")); declaredName(other) == "gpu" {
			declared += len(files)
		}
	}
	if len(devices) > 0 && declared > gpus || slices.ContainsFunc(devices, func(device string) bool { return deviceIndex(device) >= gpus }) {
		return faultf("File", "names GPUs that do not exist", "%s has %d GPUs, numbered from 0. Slurm drains a node that lacks a device.", spec.Name, gpus)
	}
	if links := len(items(record.Get("Links"))); links > 0 && links != gpus && !record.isSet("MultipleFiles") {
		return faultf("Links", "has the wrong number of links", "Links has %d entries, and %s has %d GPUs.", links, spec.Name, gpus)
	}
	return nil
}

func deviceIndex(device string) int {
	if match := nvidiaDevice.FindStringSubmatch(device); match != nil {
		if index, err := strconv.Atoi(match[1]); err == nil {
			return index
		}
	}
	return -1
}

func (n Node) checkGresSetting(report *rule.Report, at rule.Path, entries []gresEntry) {
	var judged []string
	for _, entry := range entries {
		if slices.Contains(judged, entry.name) {
			continue
		}
		judged = append(judged, entry.name)
		namesakes := slices.DeleteFunc(slices.Clone(entries), func(other gresEntry) bool { return other.name != entry.name })
		records := slices.DeleteFunc(slices.Clone(n.Custom.Gres), func(record Settings) bool { return declaredName(record) != entry.name })
		if found := n.entriesFault(namesakes, records); found != nil {
			report.Add(gresRecord.At(at, "Gres of %s %s", n.Name, found.summary).Because("%s", found.detail))
		}
	}
}

// entriesFault judges the Gres entries of one name against the records of that name.
func (n Node) entriesFault(entries []gresEntry, records []Settings) *fault {
	name := entries[0].name
	if len(records) == 0 {
		return faultf("", "lists "+name+", which no record declares", "Add a gres record with Name = %q. PCS asks for one even for gpu, and even at a count of 0.", name)
	}
	declared, countable := 0.0, !isShared(name)
	for _, record := range records {
		amount, known := declaredCount(record)
		declared, countable = declared+amount, countable && known
	}
	asked, wholeGPUs := 0.0, 0.0
	for _, entry := range entries {
		if (entry.kind == "") != (entries[0].kind == "") {
			return faultf("", "lists "+name+" with and without a type", "Slurm takes one form or the other for a name.")
		}
		otherType := func(record Settings) bool {
			return record.isSet("Type") && !strings.EqualFold(record.Get("Type"), entry.kind)
		}
		if name == "gpu" && entry.kind != "" && !slices.ContainsFunc(records, func(record Settings) bool { return !otherType(record) }) {
			return faultf("", "lists the GPU type "+entry.kind+", which no record has", "Use the Type of a gres record.")
		}
		asked += entry.count
		if name == "gpu" && !migProfile.MatchString(entry.kind) {
			wholeGPUs += entry.count
		}
	}
	if countable && asked > declared {
		return faultf("", "lists more "+name+" than the records declare", "Gres has %.0f, and the records declare %.0f.", asked, declared)
	}
	for _, spec := range n.Types.Value {
		if spec.HasGPUs() && wholeGPUs > float64(*spec.GPUs) {
			return faultf("", "lists more GPUs than exist", "Gres has %.0f, and %s has %d.", wholeGPUs, spec.Name, *spec.GPUs)
		}
	}
	return nil
}

// checkRequestable leaves GPUs out, since PCS writes their Gres entry itself.
func (n Node) checkRequestable(report *rule.Report, records []screened, entries []gresEntry) {
	for _, record := range records {
		name := declaredName(record.Settings)
		if name != "gpu" && !slices.ContainsFunc(entries, func(entry gresEntry) bool { return entry.name == name }) {
			report.Add(gresRecord.At(record.path("Name"), "No job can request %s on %s", name, n.Name).As(rule.Warning).
				Because("A gres record declares it, but the Gres setting does not list it. Add %s:<count> to Gres.", name))
		}
	}
}
