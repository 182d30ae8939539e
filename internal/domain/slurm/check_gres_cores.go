package slurm

import (
	"fmt"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// gpusHaveCores reports whether the GPUs in use are bound to cores, which their shards then inherit.
func (n Node) gpusHaveCores(spec hardware.Spec) bool {
	return n.detectsCores(spec) || slices.ContainsFunc(n.resource("gpu").shares(spec), func(s share) bool {
		return s.record != inSetting && n.Custom.Gres[s.record].isSet("Cores")
	})
}

// coresFault is fatal only for a device in use, since Slurm looks at no other record's Cores.
func (r resource) coresFault(i int, shares []share, spec hardware.Spec) *fault {
	record := r.Custom.Gres[i]
	cores, ok := parseIDs(record.Get("Cores"))
	if !ok {
		return nil
	}
	inUse, detected := false, false
	for _, s := range shares {
		if s.record == i {
			detected = r.name == "gpu" && r.detects(spec) && s.mayBeDetected() && matchModel(s.entry.kind, spec) != modelForeign
			inUse = detected || s.hasFiles && (!isShared(r.name) || !r.gpusHaveCores(spec))
		}
	}
	switch {
	case spec.Cores > 0 && slices.Max(cores) >= spec.Cores:
		return faultf(i, "Cores", "names cores that do not exist", "%s has cores 0 to %d%s.", spec.Name, spec.Cores-1, smtNote(spec)).fatalIf(inUse)
	case detected && spec.NUMANodes > 0 && !isOneBlock(cores, spec.Cores/spec.NUMANodes):
		return faultf(i, "Cores", "has other Cores than autodetection will find", "It finds a NUMA domain, which on %s has %d cores. Slurm 26.05 ignores "+
			"the record's Cores, and earlier versions may drop the GPU. Leave Cores out.", spec.Name, spec.Cores/spec.NUMANodes).warning()
	case detected || !r.missesSockets(record):
		return nil
	}
	topology, _ := r.Topology()
	summary, advice := "covers part of a socket", fmt.Sprintf(" Use 0-%d and so on, or leave Cores out.", topology.CoresPerSocket-1)
	if slices.Min(cores)/topology.CoresPerSocket != slices.Max(cores)/topology.CoresPerSocket {
		summary = "spans several sockets"
	}
	if topology.Origin == OriginUnset {
		advice = r.layoutAdvice()
	}
	return faultf(i, "Cores", summary, "Slurm drains a node unless a device's Cores are exactly one socket, or all of the node's. "+
		"On Slurm %s these nodes have %d sockets of %d.%s", r.Version.Value, topology.Sockets, topology.CoresPerSocket, advice).fatalIf(inUse)
}

// missesSockets reports whether a record has Cores that Slurm does not take under the node's layout. Slurm 24.11
// takes any whole sockets, and 25.05 is given the benefit of the doubt.
func (n Node) missesSockets(record Settings) bool {
	cores, hasCores := parseIDs(record.Get("Cores"))
	topology, _ := n.Topology()
	if !hasCores || !n.Version.Known || n.Custom.Slurm.Get("Sockets") == unknown || topology.CoresPerSocket == 0 || isOneBlock(cores, topology.Cores) {
		return false
	}
	if n.Version.Value >= V2511 {
		return !isOneBlock(cores, topology.CoresPerSocket)
	}
	_, whole := blocks(cores, topology.CoresPerSocket)
	return !whole
}

func isOneBlock(cores []int, size int) bool {
	count, whole := blocks(cores, size)
	return count == 1 && whole
}

// blocks counts the aligned blocks of a size that some cores touch, and reports whether they fill each.
func blocks(cores []int, size int) (count int, whole bool) {
	distinct := slices.Compact(slices.Sorted(slices.Values(cores)))
	touched := map[int]bool{}
	for _, core := range distinct {
		touched[core/max(size, 1)] = true
	}
	return len(touched), len(touched)*size == len(distinct)
}
