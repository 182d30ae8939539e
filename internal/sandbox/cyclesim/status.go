package cyclesim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// The limits that a cluster reports when nothing sets one.
const (
	unlimitedNodes  = 10_000
	unlimitedCores  = 1_000_000
	defaultScaleSet = 40
)

func (s *Server) status(c call) sim.Reply {
	withNodes := c.query.Get("nodes") == "true"
	arrays := []object{}
	for _, a := range c.cluster.arrays {
		r := a.record()
		buckets := []object{}
		// A size that has left the array keeps its bucket while it has nodes.
		sizes, active := r.list("MachineType"), map[string][]string{}
		for _, n := range c.cluster.nodes {
			if n.Array != a.name || n.Status == "Off" {
				continue
			}
			active[n.MachineType] = append(active[n.MachineType], n.Name)
			if !slices.Contains(sizes, n.MachineType) {
				sizes = append(sizes, n.MachineType)
			}
		}
		for _, size := range sizes {
			bucket := s.bucket(c.cluster, a, size)
			if withNodes {
				bucket["activeNodes"] = encode(append([]string{}, active[size]...))
			}
			buckets = append(buckets, bucket)
		}
		shown := s.shown(r)
		shown.set("IsArray", encode(true))
		if a.activated {
			shown.set("State", encode("Activated"))
		}
		arrays = append(arrays, object{
			"name":         encode(a.name),
			"maxCount":     encode(s.limit(r, "MaxCount", unlimitedNodes)),
			"maxCoreCount": encode(s.limit(r, "MaxCoreCount", unlimitedCores)),
			"nodearray":    shown.nested(),
			"buckets":      encode(buckets),
		})
	}
	reply := object{"maxCount": encode(unlimitedNodes), "maxCoreCount": encode(unlimitedCores), "nodearrays": encode(arrays)}
	if c.cluster.started {
		reply["state"], reply["targetState"] = encode("Started"), encode("Started")
	}
	if withNodes {
		reply["nodes"] = encode(s.nodeRecords(c.cluster))
	}
	return success(http.StatusOK, reply)
}

func (s *Server) limit(r record, key string, fallback int) int {
	given := get[*int](r, key)
	if given == nil || *given == 0 && s.core.Behaviours.On(ZeroIsNoLimit) {
		return fallback
	}
	return *given
}

// mostNodes is how many VMs of one size an array's two limits allow.
func (s *Server) mostNodes(r record, name string) int {
	size, _ := azuresim.LookupSize(name)
	return min(s.limit(r, "MaxCount", unlimitedNodes), s.limit(r, "MaxCoreCount", unlimitedCores)/max(1, size.VCPUs))
}

func (s *Server) bucket(c *cluster, a *array, name string) object {
	r := a.record()
	size, _ := azuresim.LookupSize(name)
	regional, family := azuresim.RegularQuota, s.azure.FamilyQuota(size.Family)
	quota := min(regional, family)
	if get[bool](r, "Interruptible") {
		regional, family, quota = s.azure.SpotQuota(), 0, s.azure.SpotQuota()
	}
	reason := ""
	if !a.activated {
		reason = "NotActivated"
	} else if size.Restricted || !slices.Contains(r.list("MachineType"), name) {
		reason = "DisabledMachineType"
	}
	vcpus, most, active := max(1, size.VCPUs), s.mostNodes(r, name), c.active(a, name)
	available := max(0, min(most, quota/vcpus)-active)
	group := cmp.Or(get[int](r, "Azure.MaxScaleSetSize"), defaultScaleSet)
	id := sha256.Sum256([]byte(a.name + "/" + name))
	bucket := object{
		"bucketId":        encode(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])),
		"definition":      encode(map[string]string{"machineType": name}),
		"valid":           encode(reason == ""),
		"invalidReason":   encode(reason),
		"placementGroups": encode([]object{}),
		"virtualMachine": encode(object{
			"vcpuCount": encode(size.VCPUs), "pcpuCount": encode(size.VCPUs / max(1, size.Threads)), "vcpuQuotaCount": encode(size.VCPUs),
			"gpuCount": encode(size.GPUs), "memory": encode(size.MemoryGiB), "infiniband": encode(size.RDMA),
		}),
	}
	for key, count := range map[string]int{
		"maxCount": most, "maxCoreCount": most * vcpus,
		"activeCount": active, "activeCoreCount": active * vcpus, "consumedCoreCount": active * vcpus,
		"availableCount": available, "availableCoreCount": available * vcpus,
		"quotaCount": quota / vcpus, "quotaCoreCount": quota,
		"regionalQuotaCount": regional / vcpus, "regionalQuotaCoreCount": regional,
		"familyQuotaCount": family / vcpus, "familyQuotaCoreCount": family,
		"maxPlacementGroupSize": group, "maxPlacementGroupCoreSize": group * vcpus,
		"lastCapacityFailure": -1,
	} {
		bucket[key] = encode(count)
	}
	return bucket
}
