package nodearray

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var spotPriceLow = rule.Register(rule.Rule{
	ID: "spot-price-low", Severity: rule.Warning, Area: area, Inputs: []string{argMaxPrice, argMachineTypes, argInterruptible},
	FiresWhen: "`max_price` is under today's Linux Spot price for some size. It is an error when that holds for every size.",
	Source:    "Azure's retail price list",
})

var spotSize = rule.Register(rule.Rule{
	ID: "spot-size", Severity: rule.Error, Area: area, Inputs: []string{argMachineTypes, argInterruptible, argAttributes},
	FiresWhen: "A size cannot be a Spot VM in the region, its zones or the subscription. Without `azure`, a B-series name only warns.",
	Source:    spotSource,
})

var nodearraySize = rule.Register(rule.Rule{
	ID: "nodearray-size", Severity: rule.Error, Area: area, Inputs: []string{argMachineTypes, argInterruptible, argAttributes, argTightlyCoupled},
	FiresWhen: "A size of a regular array does not exist in the region or its zones, or is closed to the subscription. It warns of a tightly " +
		"coupled array without InfiniBand and, without `azure`, of a name that the hardware table lacks.",
	Source: "Azure's Resource SKUs",
})

// noAzure is the reason for a check that the provider's `azure` argument would allow.
const noAzure = "set azure.subscription_id in the provider block"

func checkMarket(f Facts, record cctemplate.Record, complete bool, report *rule.Report) {
	region := record.Get(keyRegion).String()
	if live, exists := f.live(); region == "" && exists {
		region = live.Record.Get(keyRegion).String()
	}
	market := Market{}
	switch {
	case f.Offline, f.Market == nil && f.Unchanged:
	case region == "" && (!complete || f.Unknown.Any(argAttributes, argTemplateParameters)):
		// The region comes with a value that is not known yet, or with a base whose fault is reported.
	case f.Market == nil:
		market = Unavailable(noAzure)
	case region == "" && (f.Live == nil || f.Live.Parameters == nil) && !record.Get(keyRegion).Empty():
		market = Unavailable("the array's region is a parameter of the cluster, which was not read")
	case region == "":
		market = Unavailable("the array's region is not known; set Region in attributes")
	default:
		market = f.Market(region)
	}
	c := marketCheck{Facts: f, market: market, region: region, record: record, report: report}
	usable := c.sizes()
	if usable && !f.Unknown.Any(argMachineTypes, argMaxCount, argMaxCoreCount) {
		c.quota()
	}
	if usable && f.Spec.MaxPrice != NoPriceCap && !f.Unknown.Any(argMaxPrice) {
		c.price()
	}
}

type marketCheck struct {
	Facts
	market Market
	region string
	record cctemplate.Record
	report *rule.Report
}

func (c marketCheck) postpone(reason string, r *rule.Rule) {
	if reason != "" {
		c.report.Postpone(reason, r)
	}
}

// isPeer reports whether a record's VMs are in this array's region, and Spot if and only if its own are.
func (c marketCheck) isPeer(record cctemplate.Record) bool {
	return record.Get(keyInterruptible).Is(true) == c.Spec.Interruptible && strings.EqualFold(record.Get(keyRegion).String(), c.region)
}

// peerBuckets lists what CycleCloud reports of such arrays.
func (c marketCheck) peerBuckets() []Bucket {
	if c.Live == nil {
		return nil
	}
	var buckets []Bucket
	for _, array := range c.Live.Status.Arrays {
		if c.isPeer(array.Record) {
			// A bucket can outlive its size's place in the array, and is then disabled for that reason alone.
			sizes := array.Record.Get(keyMachineType).Strings()
			for _, bucket := range array.Buckets {
				if containsFold(sizes, bucket.MachineType) {
					buckets = append(buckets, bucket)
				}
			}
		}
	}
	return buckets
}

// sizes reports whether some size is left for the other checks to judge.
func (c marketCheck) sizes() bool {
	refused := 0
	for i, name := range c.Spec.MachineTypes {
		reason, severity := c.refusal(name)
		if reason == "" {
			continue
		}
		at := rule.Attr(argMachineTypes)
		if !c.Unknown.Any(argMachineTypes) {
			at = at.Index(i)
		}
		if c.Spec.Interruptible {
			c.report.Add(spotSize.At(at, "%s cannot be a Spot VM of nodearray %q", name, c.Spec.Name).As(severity).
				Because("%s Choose another size; the data source hpc_spot_sizes ranks them.", reason))
		} else {
			c.report.Add(nodearraySize.At(at, "%s does not suit nodearray %q", name, c.Spec.Name).As(severity).Because("%s Choose another size.", reason))
		}
		if severity == rule.Error {
			refused++
		}
	}
	return refused < len(c.Spec.MachineTypes)
}

var burstablePattern = regexp.MustCompile(`(?i)^standard_b\d`)

func (c marketCheck) refusal(name string) (string, rule.Severity) {
	if !c.Spec.Interruptible {
		return c.regularRefusal(name)
	}
	if strings.HasSuffix(strings.ToLower(name), "_promo") {
		return "Azure excludes promotional sizes from Spot.", rule.Error
	}
	if c.market.Sizes != nil {
		return c.market.Refusal(name, c.region, c.record.Get(keyZone).Strings()), rule.Error
	}
	bucket, reported := c.bucket(name)
	switch {
	case bucket.Disabled:
		return disabledSize, rule.Error
	case burstablePattern.MatchString(name):
		return "Azure's documents exclude the B-series from Spot, though not in every revision.", rule.Warning
	case !reported:
		c.postpone(c.market.NoSizes, spotSize)
	}
	return "", rule.Off
}

const disabledSize = "CycleCloud reports the size as disabled."

func (c marketCheck) bucket(size string) (Bucket, bool) {
	for _, bucket := range c.peerBuckets() {
		if strings.EqualFold(bucket.MachineType, size) {
			return bucket, true
		}
	}
	return Bucket{}, false
}

func (c marketCheck) regularRefusal(name string) (string, rule.Severity) {
	bucket, reported := c.bucket(name)
	_, inTable := c.Hardware.Lookup(name)
	lacksInfiniBand := hardware.LacksInfiniBand(name)
	switch {
	case c.market.Sizes != nil:
		if reason := c.market.closure(name, c.region, c.record.Get(keyZone).Strings()); reason != "" {
			return reason, rule.Error
		}
		lacksInfiniBand = !c.market.Sizes[strings.ToLower(name)].RDMA && (lacksInfiniBand || !inTable)
	case bucket.Disabled:
		return disabledSize, rule.Error
	case !reported && !inTable && !c.Unchanged:
		return "The provider's hardware table lacks it, though it may only be new; the provider's `hardware` can add it." +
			rule.DidYouMean(name, hardware.Names(name)), rule.Warning
	case !reported:
		c.postpone(c.market.NoSizes, nodearraySize)
	}
	if lacksInfiniBand && c.Spec.TightlyCoupled && autoscales(c.record) {
		return "The array is tightly coupled, and the size has no InfiniBand, so MPI runs over Ethernet. Sizes with an r in their name have it.", rule.Warning
	}
	return "", rule.Off
}

// vcpuCounts lists the vCPUs of sizes. It is empty unless all are known.
func (f Facts) vcpuCounts(sizes []string, market Market) []int {
	var counts []int
	for _, name := range sizes {
		count := market.Sizes[strings.ToLower(name)].VCPUs
		if count == 0 {
			count = f.reportedVCPUs(name)
		}
		if count == 0 {
			return nil
		}
		counts = append(counts, count)
	}
	return counts
}

func (f Facts) reportedVCPUs(name string) int {
	if f.Live != nil {
		for _, array := range f.Live.Status.Arrays {
			for _, bucket := range array.Buckets {
				if strings.EqualFold(bucket.MachineType, name) && bucket.VCPUs > 0 {
					return bucket.VCPUs
				}
			}
		}
	}
	spec, _ := f.Hardware.Lookup(name)
	return spec.VCPUs
}

func (c marketCheck) price() {
	if c.market.Prices == nil {
		c.postpone(c.market.NoPrices, spotPriceLow)
		return
	}
	dearer := map[string]float64{}
	for _, name := range c.Spec.MachineTypes {
		price := c.market.Prices[strings.ToLower(name)].Spot
		if reason, _ := c.refusal(name); price == 0 && reason == "" {
			c.postpone(fmt.Sprintf("the price list has no Spot price for %s in %s", name, c.region), spotPriceLow)
		} else if price > c.Spec.MaxPrice {
			dearer[name] = price
		}
	}
	if len(dearer) == 0 {
		return
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(dearer)) {
		lines = append(lines, fmt.Sprintf("%s: %s", name, cctemplate.NumberOf(dearer[name])))
	}
	which, effect, severity := "some sizes", "Azure will not start those", rule.Warning
	if len(dearer) == len(c.Spec.MachineTypes) && !c.Unknown.Any(argMachineTypes) {
		which, effect, severity = "every size", "No node could start", rule.Error
	}
	c.report.Add(spotPriceLow.At(rule.Attr(argMaxPrice), "max_price = %s is under the Spot price of %s of nodearray %q",
		cctemplate.NumberOf(c.Spec.MaxPrice), which, c.Spec.Name).As(severity).
		Because("Today's prices in %s, in US dollars an hour:\n%s\n\n%s. Raise max_price, or leave it out: Spot never costs more than a regular VM.",
			c.region, bullets(lines), effect))
}
