package slurm

import (
	"math"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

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
	return worst(r.sharedTypeFault(gpus, spec), r.supplyFault(shares, gpus))
}

func (r resource) sharedTypeFault(gpus []share, spec hardware.Spec) *fault {
	for _, entry := range r.entries {
		if entry.kind != "" && !slices.ContainsFunc(gpus, func(g share) bool { return g.entry.kind == entry.kind }) {
			isTyped := slices.ContainsFunc(gpus, func(g share) bool { return g.entry.kind != "" })
			return faultf(inSetting, "", "lists "+r.name+" of type "+entry.kind+", and no GPU of that type", "Slurm gives a %s the type of its GPU, "+
				"and drains a node on which that differs from Gres. Take the type out.", r.name).fatalIf(isTyped || r.gpusHaveCores(spec))
		}
	}
	return nil
}

func (r resource) supplyFault(shares, gpus []share) *fault {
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
			isPresent := float64(deviceIndex(device)) < gpuCount
			isGPU := len(gpus) == 0 || slices.ContainsFunc(gpus, func(g share) bool {
				return slices.Contains(g.devices, device) || len(g.devices) == 0 && !g.hasFiles && isPresent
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
	case len(r.resource("gpu").entries) == 0:
		return faultf(inSetting, "", "lists "+r.name+" but no GPU", "slurmd exits unless PCS adds the GPUs to Gres, which AWS does not document. "+
			"Add gpu:<count> to Gres, and a gres record for the GPUs.").warning()
	}
	return nil
}
