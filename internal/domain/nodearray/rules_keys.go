package nodearray

import (
	"maps"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var nodearrayKey = rule.Register(rule.Rule{
	ID: "nodearray-key", Severity: rule.Warning, Area: area, Inputs: []string{argAttributes, argConfiguration},
	FiresWhen: "A key in `attributes` or `configuration` is a near miss of a known one. CycleCloud stores any key, so a misspelt one does nothing.",
	Source:    nodeSource,
})

// knownAttributes lists what the vendor's reference and its stock templates set on an array.
var knownAttributes = []string{
	keyMachineType, keyImageName, keySubnetID, keyInterruptible, keyMaxPrice, keyMaxCount, keyMaxCoreCount, keyInitialCount,
	keyInitialCoreCount, keyScaleSetSize, keyRegion, keyZone, keyTags, keyAdditionalSpecs,
	"Azure.AllocationMethod", "Azure.Identities", "Azure.SinglePlacementGroup", "Azure.SingleScaleset", "CloudInit", "ComputerName",
	"ComputerNamePrefix", "Credentials", "EnableNodeHealthChecks", "EnableTerminateNotification", "EvictionPolicy", "ImageId",
	"IsReturnProxy", "KeepAlive", "KeyPairLocation", "PlacementGroupId", "Priority", "ProximityPlacementGroupId", "ShutdownPolicy",
	"TerminateNotificationTimeout", "ThrottleCapacity", "ThrottleCapacityTime", "UsePublicNetwork",
}

// Columns lists the members of the server's record that are known to come from a template.
func Columns() []string {
	columns := []string{"ClusterInitSpecs", "Configuration", "Volumes"}
	for _, key := range knownAttributes {
		if top, _, _ := strings.Cut(key, "."); !slices.Contains(columns, top) {
			columns = append(columns, top)
		}
	}
	return columns
}

// knownConfiguration lists the keys that the autoscalers read from an array.
var knownConfiguration = []string{
	"autoscale.enabled", "htcondor.slot_type", "slurm.autoscale", "slurm.dampen_memory", "slurm.default_partition", "slurm.dynamic_config",
	"slurm.dynamic_feature", "slurm.gpu_device_config", "slurm.hpc", "slurm.node_prefix", "slurm.partition",
	"slurm.use_nodename_as_hostname", "slurm.use_pcpu",
}

func checkKeys(f Facts, report *rule.Report) {
	check := func(argument, prefix string, entries map[string]string, known []string) {
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			meant, found := nearMiss(key, known)
			if !found || f.Template != nil && f.templateSets(prefix+key) {
				continue
			}
			fix := "Correct it"
			if owner := f.Spec.argumentKeys()[prefix+meant]; owner != "" {
				fix = "The argument " + owner + " sets that"
			}
			report.Add(nodearrayKey.At(rule.Attr(argument).Key(key), "Nodearray %q sets %q, which nothing is known to read", f.Spec.Name, key).
				Because("Did you mean %q? %s.", meant, fix))
		}
	}
	check(argAttributes, "", f.Spec.Attributes, knownAttributes)
	check(argConfiguration, cctemplate.ConfigurationPrefix, f.Spec.Configuration, knownConfiguration)
}

// nearMiss finds the known key that is one slip of the fingers away or, for a long key, two.
func nearMiss(key string, known []string) (string, bool) {
	const longKey = 8
	top, rest, dotted := strings.Cut(key, ".")
	if containsFold(known, key) || containsFold(known, top) {
		return "", false
	}
	if dotted && containsFold(known, keyTags) {
		known = append(slices.Clip(known), keyTags+"."+rest)
	}
	for slips := 1; slips <= 2; slips++ {
		meant, found := find(known, func(other string) bool {
			short := min(len(key), len(other)) < longKey || strings.HasPrefix(other, keyTags)
			return (slips == 1 || !short) && levenshtein.Distance(strings.ToLower(key), strings.ToLower(other), nil) == slips
		})
		if found {
			return meant, true
		}
	}
	return "", false
}

// templateSets reports whether some section has the key, which makes it the site's own.
func (f Facts) templateSets(key string) bool {
	return slices.ContainsFunc(f.Template.NodeNames(), func(name string) bool {
		resolved, _ := f.Template.Resolve(name)
		return !resolved.Record.Get(key).Empty()
	})
}
