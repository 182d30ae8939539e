package slurm

import (
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// fault judges the records and the Gres entries of one name together.
func (r resource) fault() *fault {
	if !r.isListed() {
		return faultf(r.records[0], "Name", "declares "+r.name+", which Gres does not list",
			"No job can request it. Add %s:<count> to the Gres setting.", r.name).warning()
	}
	faults := []*fault{r.refusal(), r.mixtureFault()}
	types := r.Types.Value
	if len(types) == 0 {
		types = []hardware.Spec{{}}
	}
	for _, spec := range types {
		shares := r.shares(spec)
		faults = append(faults, r.repeatedDeviceFault(shares), r.spellingFault(shares, spec))
		switch {
		case r.name == "gpu":
			faults = append(faults, r.gpuFault(shares, spec))
		case isShared(r.name):
			faults = append(faults, r.sharingFault(shares, spec))
		}
		for _, i := range r.records {
			faults = append(faults, r.coresFault(i, shares, spec))
		}
	}
	return worst(faults...)
}

// refusal holds the entries to the rules that PCS documents.
func (r resource) refusal() *fault {
	if len(r.entries) == 0 {
		return nil
	}
	records := slices.DeleteFunc(slices.Clone(r.Custom.Gres), func(record Settings) bool { return declaredName(record) != r.name })
	if len(records) == 0 {
		return faultf(inSetting, "", "lists "+r.name+", which no record declares",
			"Add a gres record with Name = %q. PCS asks for one even for gpu, and even at a count of 0.", r.name)
	}
	asked, declared, countable := 0.0, 0.0, !isShared(r.name)
	for _, record := range records {
		amount, known := declaredCount(record)
		declared, countable = declared+amount, countable && known
	}
	for _, entry := range r.entries {
		if entry.kind == "" && entry.count > 0 && len(r.entries) > 1 {
			return faultf(inSetting, "", "lists "+r.name+" with and without a type", "Slurm takes one form or the other for a name.")
		}
		mayBeOfType := func(record Settings) bool {
			_, isCounted := declaredCount(record)
			return !isCounted || !record.isSet("Type") || strings.EqualFold(record.Get("Type"), entry.kind)
		}
		if r.name == "gpu" && entry.kind != "" && !slices.ContainsFunc(records, mayBeOfType) {
			return faultf(inSetting, "", "lists the GPU type "+entry.kind+", which no record has", "Use the Type of a gres record.")
		}
		asked += entry.count
	}
	if countable && asked > declared {
		return faultf(inSetting, "", "lists more "+r.name+" than the records declare", "Gres has %.0f, and the records declare %.0f.", asked, declared)
	}
	return nil
}

func (r resource) mixtureFault() *fault {
	for position, i := range r.records {
		first, record := r.Custom.Gres[r.records[0]], r.Custom.Gres[i]
		switch {
		case position == 0:
		case hasFiles(record) != hasFiles(first):
			return faultf(i, "", "differs from the other "+r.name+" records in having File", "slurmd exits on that. Give File to all of them, or to none.")
		case record.isSet("Type") != first.isSet("Type"):
			return faultf(i, "", "differs from the other "+r.name+" records in having Type", "slurmd exits on that. Give Type to all of them, or to none.")
		case !hasFiles(record) && !record.isSet("Type"):
			return faultf(i, "", "declares "+r.name+" again", "slurmd exits on that, unless the records have File or Type. Merge them into one.")
		}
	}
	return nil
}

func (r resource) repeatedDeviceFault(shares []share) *fault {
	var faults []*fault
	declared, used := map[string]bool{}, map[string]int{}
	for _, s := range shares {
		for _, device := range s.devices {
			used[device]++
		}
	}
	for _, i := range r.records {
		devices, _ := parseDevices(r.Custom.Gres[i].Get("File"))
		for _, device := range devices {
			if declared[device] {
				faults = append(faults, faultf(i, "File", "names "+device+" again",
					"Name each device once. slurmd exits if it is to use one twice.").fatalIf(used[device] > 1 && !isShared(r.name)))
			}
			declared[device] = true
		}
	}
	return worst(faults...)
}

// spellingFault exists because slurmd pairs types in any letter case, and slurmctld then does not.
func (r resource) spellingFault(shares []share, spec hardware.Spec) *fault {
	for _, s := range shares {
		if s.record == inSetting || s.entry.kind == "" || isShared(r.name) || !s.hasFiles && (r.name != "gpu" || !r.detects(spec)) {
			continue
		}
		if kind := r.Custom.Gres[s.record].Get("Type"); kind != s.entry.kind {
			return faultf(s.record, "Type", "spells its Type unlike Gres",
				"The record has %s, and Gres has %s. Slurm drains the node unless they match in letter case too.", kind, s.entry.kind)
		}
	}
	return nil
}
