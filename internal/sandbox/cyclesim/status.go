package cyclesim

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// The limits that a cluster reports when nothing sets one, and the regular quota.
const (
	unlimited    = 10_000
	regularCores = 20_000
)

func (s *Server) status(c call) sim.Reply {
	arrays := []object{}
	for _, a := range c.cluster.arrays {
		r := a.record()
		buckets := []object{}
		// A size that has left the array keeps its bucket while it has nodes.
		sizes := r.list("MachineType")
		for _, n := range c.cluster.nodes {
			if n.Array == a.name && n.Status != "Off" && !slices.Contains(sizes, n.MachineType) {
				sizes = append(sizes, n.MachineType)
			}
		}
		for _, size := range sizes {
			buckets = append(buckets, s.bucket(c.cluster, a, size))
		}
		arrays = append(arrays, object{
			"name":         encode(a.name),
			"maxCount":     encode(cmp.Or(get[int](r, "MaxCount"), unlimited)),
			"maxCoreCount": encode(cmp.Or(get[int](r, "MaxCoreCount"), unlimited)),
			"nodearray":    s.shown(a).nested(),
			"buckets":      encode(buckets),
		})
	}
	reply := object{"maxCount": encode(unlimited), "maxCoreCount": encode(unlimited), "nodearrays": encode(arrays)}
	if c.cluster.started {
		reply["state"], reply["targetState"] = encode("Started"), encode("Started")
	}
	return success(http.StatusOK, reply)
}

// shown is an array's record with what the server adds, in one of two plausible forms.
func (s *Server) shown(a *array) record {
	r := a.record()
	r.set("IsArray", encode(true))
	if a.activated {
		r.set("State", encode("Activated"))
	}
	if !s.core.Behaviours.On(OtherRecordForm) {
		delete(r, "extends")
		return r
	}
	r.set("MachineType", encode(strings.Join(r.list("MachineType"), ", ")))
	for key, f := range r {
		r.set(key, f.value) // spells it in lower case
	}
	return r
}

func (s *Server) bucket(c *cluster, a *array, name string) object {
	size, _ := azuresim.LookupSize(name)
	regional, family := regularCores, regularCores
	if get[bool](a.record(), "Interruptible") {
		regional, family = s.azure.SpotQuota(), 0
	}
	reason := ""
	if !a.activated {
		reason = "NotActivated"
	} else if size.Restricted || !slices.Contains(a.record().list("MachineType"), name) {
		reason = "DisabledMachineType"
	}
	return object{
		"definition":             encode(map[string]string{"machineType": name}),
		"valid":                  encode(reason == ""),
		"invalidReason":          encode(reason),
		"activeCount":            encode(c.active(a, name)),
		"regionalQuotaCoreCount": encode(regional),
		"familyQuotaCoreCount":   encode(family),
		"lastCapacityFailure":    encode(-1),
		"virtualMachine":         encode(map[string]int{"vcpuCount": size.VCPUs, "vcpuQuotaCount": size.VCPUs, "gpuCount": size.GPUs}),
	}
}
