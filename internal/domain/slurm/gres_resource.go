package slurm

import (
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// resource is one name of a node's GRES: what the Gres setting asks for, and the records that are to supply it.
type resource struct {
	Node
	name    string
	entries []gresEntry
	// records are indexes of the node's records that have this Name.
	records []int
}

// resources lists every name in the Gres setting or the records.
func (n Node) resources() []resource {
	entries, _ := parseGresEntries(n.Custom.Slurm.Get("Gres"))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.name)
	}
	for _, record := range n.Custom.Gres {
		names = append(names, declaredName(record))
	}
	slices.Sort(names)
	var all []resource
	for _, name := range slices.Compact(names) {
		all = append(all, n.resource(name))
	}
	return all
}

func (n Node) resource(name string) resource {
	entries, _ := parseGresEntries(n.Custom.Slurm.Get("Gres"))
	r := resource{Node: n, name: name, entries: entriesOf(name, entries)}
	for i, record := range n.Custom.Gres {
		if record.isSet("Name") && declaredName(record) == name {
			r.records = append(r.records, i)
		}
	}
	return r
}

// share is the part of a Gres entry that one record supplies or, with the record inSetting, that none does.
type share struct {
	entry  gresEntry
	record int
	count  float64
	// devices are those of the record's File that are used.
	devices []string
	// hasFiles is also set for MultipleFiles.
	hasFiles bool
}

// mayBeDetected reports whether autodetection can put a device of its own in the share's place.
func (s share) mayBeDetected() bool { return !s.hasFiles || len(s.devices) > 0 }

// shares follows slurmd, which fills each entry from the records of its type in order, and ignores what is left over.
func (r resource) shares(spec hardware.Spec) []share {
	var shares []share
	unused := slices.Clone(r.records)
	for _, entry := range r.effectiveEntries(spec) {
		wanted := entry.count
		unused = slices.DeleteFunc(unused, func(i int) bool {
			record := r.Custom.Gres[i]
			if wanted == 0 || entry.kind != "" && !strings.EqualFold(record.Get("Type"), entry.kind) {
				return false
			}
			declared, _ := declaredCount(record)
			taken := min(declared, wanted)
			devices, _ := parseDevices(record.Get("File"))
			if taken < declared {
				devices = devices[:int(min(taken, float64(len(devices))))]
			}
			shares = append(shares, share{entry: entry, record: i, count: taken, devices: devices, hasFiles: hasFiles(record)})
			wanted -= taken
			return true
		})
		if wanted > 0 {
			shares = append(shares, share{entry: entry, record: inSetting, count: wanted})
		}
	}
	return shares
}

// effectiveEntries stands in for entries that are not known, or are PCS's to write. AWS does not document its entry for
// GPUs, which is taken to have no type and to count them all. Where the records name fewer, that would always drain
// the node, so the rules judge the kinder case in which PCS counts only those.
func (r resource) effectiveEntries(spec hardware.Spec) []gresEntry {
	isUnknown := r.Custom.Slurm.Get("Gres") == unknown
	if len(r.entries) > 0 || r.name != "gpu" && !isUnknown {
		return r.entries
	}
	count := 0.0
	for _, i := range r.records {
		declared, _ := declaredCount(r.Custom.Gres[i])
		count += declared
	}
	if !isUnknown && countsGPUs(spec) && (len(r.records) == 0 || r.detector() != "" || count > float64(*spec.GPUs)) {
		count = float64(*spec.GPUs)
	}
	return []gresEntry{{name: r.name, count: count}}
}

// isListed reports whether Slurm knows of the resource. It skips the records of one that it does not.
func (r resource) isListed() bool {
	return len(r.entries) > 0 || r.name == "gpu" || r.Custom.Slurm.Get("Gres") == unknown
}
