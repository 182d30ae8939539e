package slurm

import (
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

func (r resource) gpuFault(shares []share, spec hardware.Spec) *fault {
	var faults []*fault
	whole, allNVIDIA := 0.0, true
	for _, s := range shares {
		if !s.hasFiles {
			faults = append(faults, r.undeclaredGPUFault(s, spec), twinFault(s, shares))
		}
		faults = append(faults, r.linksFault(s, shares, spec))
		if !migProfile.MatchString(s.entry.kind) {
			whole += s.count
		}
		// The hardware table cannot tell whether a device of another name exists.
		allNVIDIA = allNVIDIA && (!s.hasFiles || len(s.devices) > 0 && !slices.ContainsFunc(s.devices, func(device string) bool { return deviceIndex(device) < 0 }))
	}
	if spec.HasGPUs() && whole > float64(*spec.GPUs) && len(r.entries) > 0 {
		faults = append(faults, faultf(inSetting, "", "lists more GPUs than exist", "Gres has %.0f, and %s has %d.", whole, spec.Name, *spec.GPUs).fatalIf(allNVIDIA))
	}
	if spec.HasGPUs() && whole < float64(*spec.GPUs) && len(r.entries) == 0 && r.Custom.Slurm.Get("Gres") != unknown {
		faults = append(faults, faultf(r.records[len(r.records)-1], "", "leaves some GPUs out", "%s has %d, and the records name %.0f. Slurm drains the node if PCS "+
			"then counts them all, which AWS does not document. Name them all, or add gpu:%.0[3]f to the Gres setting.", spec.Name, *spec.GPUs, whole).warning())
	}
	return worst(append(faults, r.blindDetectorFault(spec).warning())...)
}

// undeclaredGPUFault judges GPUs for which no record names a device, so that only autodetection can supply them.
func (r resource) undeclaredGPUFault(s share, spec hardware.Spec) *fault {
	kind, match := s.entry.kind, matchModel(s.entry.kind, spec)
	switch {
	case r.detector() == "":
		return faultf(inSetting, "", "lists more GPUs of type "+kind+" than the records declare", "Gres has %.0f, and the records with Type = %q name %.0f. "+
			"Slurm drains the node. Give the records that Type, or take the type out of Gres.", s.entry.count, kind, s.entry.count-s.count)
	case !r.detects(spec):
		// Without an entry, whether PCS asks for the GPUs that are not found is not documented.
		return r.blindDetectorFault(spec).fatalIf(len(r.entries) > 0 || len(r.records) == 0)
	case migProfile.MatchString(kind) && r.detector() == "nvidia":
		return faultf(inSetting, "", "lists the MIG profile "+kind+", which AutoDetect = nvidia cannot see", "Use AutoDetect = \"nvml\".")
	case match != modelFits:
		return faultf(inSetting, "", "lists the GPU type "+kind+", which is not that of "+spec.Name, "Its GPUs are %s. Slurm drains the node unless the "+
			"type is a part of the driver's name for them. Use %s, or take the type out of Gres.", spec.GPUModel, shortModel(spec)).fatalIf(match == modelForeign)
	}
	return nil
}

// twinFault finds detected GPUs whose type differs from a record's only in letter case. Slurm gives both the same device.
func twinFault(s share, shares []share) *fault {
	for _, other := range shares {
		if other.hasFiles && other.entry.kind != s.entry.kind && strings.EqualFold(other.entry.kind, s.entry.kind) {
			return faultf(inSetting, "", "spells one GPU type in two ways", "slurmd exits on that. Merge %s and %s.", other.entry.kind, s.entry.kind)
		}
	}
	return nil
}

func (r resource) linksFault(s share, shares []share, spec hardware.Spec) *fault {
	if s.record == inSetting || !r.Custom.Gres[s.record].isSet("Links") {
		return nil
	}
	record, inUse := r.Custom.Gres[s.record], 0.0
	for _, other := range shares {
		inUse += other.count
	}
	links := items(record.Get("Links"))
	switch {
	case !linkList.accepts(record.Get("Links")):
		return nil
	case countOf(record.Get("Links"), "-1") != 1:
		return faultf(s.record, "Links", "does not mark its own device", "Slurm ignores Links unless it has exactly one -1, at the device's own position.").warning()
	case !r.detects(spec) && float64(len(links)) > inUse:
		// slurmctld reads Links only where it tells the GPUs apart.
		isRead := s.entry.kind != "" || r.gpusHaveCores(spec) || len(r.resource("shard").entries)+len(r.resource("mps").entries) > 0
		return faultf(s.record, "Links", "has more links than GPUs", "Links has %d entries, and the node has %.0f GPUs in Gres. "+
			"Slurm drains a node on which it reads such a list.", len(links), inUse).fatalIf(isRead)
	case len(s.devices) > 1:
		return faultf(s.record, "Links", "has Links for several devices", "Links describes one device. Write a record for each.").warning()
	case spec.HasGPUs() && len(links) != *spec.GPUs && float64(len(links)) != inUse && !record.isSet("MultipleFiles"):
		// NVML sees the real links, and Slurm drops a GPU whose record has others.
		return faultf(s.record, "Links", "has the wrong number of links", "Links has %d entries, and %s has %d GPUs.", len(links), spec.Name, *spec.GPUs).
			fatalIf(r.detector() == "nvml")
	}
	return nil
}

func shortModel(spec hardware.Spec) string {
	return strings.ToLower(spec.GPUModel[strings.LastIndex(spec.GPUModel, " ")+1:])
}

func (r resource) blindDetectorFault(spec hardware.Spec) *fault {
	i := slices.IndexFunc(r.Custom.Gres, autodetects)
	if i < 0 || r.detects(spec) {
		return nil
	}
	if r.isCountOnly() {
		return faultf(i, "AutoDetect", "would detect nothing", "With Flags = CountOnly, Slurm does not load its GPU plugin. Remove that flag.")
	}
	return faultf(i, "AutoDetect", "would detect nothing", "%s finds %s devices, and %s has none.", r.detector(), detectorVendors[r.detector()], spec.Name)
}
