package nodearray

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var quotaInputs = []string{argMachineTypes, argMaxCount, argMaxCoreCount, argInterruptible}

var spotQuota = rule.Register(rule.Rule{
	ID: "spot-quota", Severity: rule.Warning, Area: area, Inputs: quotaInputs,
	FiresWhen: "The cluster's Spot arrays together can ask for more vCPUs than the region's Spot quota. Family quotas do not apply to Spot.",
	Source:    "https://learn.microsoft.com/azure/quotas/spot-quota",
})

var nodearrayQuota = rule.Register(rule.Rule{
	ID: "nodearray-quota", Severity: rule.Warning, Area: area, Inputs: quotaInputs,
	FiresWhen: "The cluster's regular arrays together can ask for more vCPUs than the quota of one of this array's families, or than the region's.",
	Source:    "Azure's usage list for the region",
})

// A pool is one quota that the array draws on.
type pool struct {
	label string
	limit int64
	// holds reports whether a size counts against it.
	holds func(size string) bool
}

// pools takes each quota from Azure, or else from what CycleCloud reports of a like array.
func (c marketCheck) pools() []pool {
	var pools []pool
	add := func(label, name string, reported *int64, holds func(string) bool) {
		if quota, listed := c.market.Quotas[strings.ToLower(name)]; listed {
			reported = &quota.Limit
		}
		if reported != nil {
			pools = append(pools, pool{label: label, limit: *reported, holds: holds})
		}
	}
	var regional *int64
	for _, bucket := range c.peerBuckets() {
		regional = cmp.Or(regional, bucket.RegionalCores)
	}
	everySize := func(string) bool { return true }
	if c.Spec.Interruptible {
		add("the Spot quota", SpotPool, regional, everySize)
		return pools
	}
	// Without Azure's list of sizes, each counts as a family of its own.
	family := func(size string) string { return cmp.Or(c.market.Sizes[strings.ToLower(size)].Family, size) }
	for _, size := range c.Spec.MachineTypes {
		bucket, _ := c.bucket(size)
		add("the quota for "+family(size), family(size), bucket.FamilyCores, func(other string) bool { return strings.EqualFold(family(other), family(size)) })
	}
	add("the quota of regular vCPUs", regularPool, regional, everySize)
	return pools
}

// demand is the most vCPUs that an array can draw from a pool, and the argument that sets it. An array without a limit counts for nothing.
func (c marketCheck) demand(record cctemplate.Record, p pool) (vcpus float64, argument string, known bool) {
	sizes := slices.DeleteFunc(slices.Clone(record.Get(keyMachineType).Strings()), func(size string) bool { return !p.holds(size) })
	nodes, hasNodes := record.Get(keyMaxCount).Float()
	cores, hasCores := record.Get(keyMaxCoreCount).Float()
	counts := c.vcpuCounts(sizes, c.market)
	switch {
	case len(sizes) == 0:
		return 0, "", true
	case hasNodes && len(counts) == 0:
		return 0, "", false
	case hasNodes && (!hasCores || nodes*float64(slices.Max(counts)) < cores):
		return nodes * float64(slices.Max(counts)), argMaxCount, true
	default:
		return cores, argMaxCoreCount, true
	}
}

func (c marketCheck) quota() {
	r := nodearrayQuota
	if c.Spec.Interruptible {
		r = spotQuota
	}
	_, hasNodes := c.record.Get(keyMaxCount).Float()
	_, hasCores := c.record.Get(keyMaxCoreCount).Float()
	if !hasNodes && !hasCores {
		return
	}
	pools := c.pools()
	if len(pools) == 0 {
		c.postpone(c.market.NoQuota, r)
	}
	peers := slices.DeleteFunc(c.neighbours(), func(other Array) bool { return !c.isPeer(other.Record) })
	for _, p := range pools {
		if c.outgrows(r, p, peers) {
			return
		}
	}
}

func (c marketCheck) outgrows(r *rule.Rule, p pool, peers []Array) bool {
	own, argument, known := c.demand(c.record, p)
	if !known {
		c.postpone(c.market.NoSizes, r)
	}
	var others float64
	var shares []string
	plannedEarlier := false
	for _, other := range peers {
		if share, _, _ := c.demand(other.Record, p); share > 0 {
			others += share
			shares = append(shares, fmt.Sprintf("%s for %.0f", other.Name, share))
			plannedEarlier = plannedEarlier || c.Planned[strings.ToLower(other.Name)] != nil
		}
	}
	if own == 0 || own+others <= float64(p.limit) {
		return false
	}
	// An array that was planned earlier has reported an excess that this plan of this array does not cause.
	if plannedEarlier && own <= float64(p.limit) && (others > float64(p.limit) || c.Unchanged) {
		return true
	}
	beside := ""
	if len(shares) > 0 {
		beside = fmt.Sprintf(" (with %s, %.0f in all)", strings.Join(shares, ", "), own+others)
	}
	c.report.Add(r.At(rule.Attr(argument), "Nodearray %q can outgrow %s in %s", c.Spec.Name, p.label, cmp.Or(c.region, "its region")).
		Because("It can ask for %.0f vCPUs%s, and all such VMs of the subscription there share %d. Jobs beyond that will pend. "+
			"Lower %s, or ask Azure for more vCPUs.", own, beside, p.limit, argument))
	return true
}
