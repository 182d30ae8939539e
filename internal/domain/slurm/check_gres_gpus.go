package slurm

import (
	"math"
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
	return worst(append(faults, r.blindDetectorFault(spec).warning())...)
}

// undeclaredGPUFault judges GPUs for which no record names a device, so that only autodetection can supply them.
func (r resource) undeclaredGPUFault(s share, spec hardware.Spec) *fault {
	kind, match := s.entry.kind, matchModel(s.entry.kind, spec)
	switch {
	case r.detector() == "" && len(r.entries) == 0:
		return faultf(r.records[len(r.records)-1], "", "leaves some GPUs out", "%s has %d, and the records name %.0f fewer. Slurm drains the node if PCS "+
			"then counts them all, which AWS does not document. Name them all, or set Gres to the number named.", spec.Name, *spec.GPUs, s.count).warning()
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

// sharingFault judges shards or MPS, which slurmd spreads over the GPUs in use.
func (r resource) sharingFault(shares []share, spec hardware.Spec) *fault {
	if len(r.entries) == 0 || len(shares) == 0 {
		return nil
	}
	gpu := r.resource("gpu")
	gpus := gpu.shares(spec)
	if len(gpus) == 0 && (countsGPUs(spec) || len(gpu.entries) > 0) {
		return faultf(inSetting, "", "lists "+r.name+" but no GPU", "%s is a share of a GPU, and slurmd exits if there is none.", r.name)
	}
	for _, entry := range r.entries {
		if entry.kind != "" && !slices.ContainsFunc(gpus, func(g share) bool { return g.entry.kind == entry.kind }) {
			isTyped := slices.ContainsFunc(gpus, func(g share) bool { return g.entry.kind != "" })
			return faultf(inSetting, "", "lists "+r.name+" of type "+entry.kind+", and no GPU of that type", "Slurm gives a %s the type of its GPU, "+
				"and drains a node on which that differs from Gres. Take the type out.", r.name).fatalIf(isTyped || r.gpusHaveCores(spec))
		}
	}
	gpuCount := 0.0
	for _, g := range gpus {
		gpuCount += g.count
	}
	asked, supplied, seen := 0.0, 0.0, map[string]bool{}
	for _, s := range shares {
		asked += s.count
		if !s.hasFiles && (len(shares) == 1 || s.record != inSetting) {
			supplied += s.count
		}
		for _, device := range s.devices {
			isDetected := r.detects(spec) && float64(deviceIndex(device)) < gpuCount
			isGPU := len(gpus) == 0 || slices.ContainsFunc(gpus, func(g share) bool {
				return slices.Contains(g.devices, device) || len(g.devices) == 0 && (g.hasFiles || isDetected)
			})
			if isGPU && !seen[device] {
				supplied += math.Floor(s.count / float64(len(s.devices)))
			}
			seen[device] = true
		}
	}
	switch {
	case supplied < asked:
		return faultf(inSetting, "", "lists more "+r.name+" than the records supply", "Gres has %.0f, and the records supply %.0f, so the node would not register. "+
			"Use one record with no File and with Count = %.0[1]f, or give each File of a GPU in use a whole share of its record's Count.", asked, supplied)
	case len(shares) > 1 && !shares[0].hasFiles:
		return faultf(shares[1].record, "", "declares "+r.name+" again", "slurmd exits on that, unless the records have File. Merge them into one.")
	case len(gpu.entries) == 0:
		return faultf(inSetting, "", "lists "+r.name+" but no GPU", "slurmd exits unless PCS adds the GPUs to Gres, which AWS does not document. "+
			"Add gpu:<count> to Gres, and a gres record for the GPUs.").warning()
	}
	return nil
}
