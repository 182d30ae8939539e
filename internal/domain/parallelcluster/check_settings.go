package parallelcluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// instead names what to use in place of a denied setting.
var instead = map[string]string{
	"suspendtime":   "Use scaledown_idle_minutes.",
	"resumetimeout": "Use DevSettings/Timeouts/ComputeNodeBootstrapTimeout.",
	"oversubscribe": "Use the queue's JobExclusiveAllocation.",
	"weight":        "Use StaticNodePriority and DynamicNodePriority.",
}

func (c checker) deniedForCluster() []string {
	denied := strings.Fields(`Epilog GresTypes LaunchParameters Prolog ReconfigFlags ResumeFailProgram ResumeProgram ResumeTimeout
		SlurmctldHost SlurmctldLogFile SlurmctldParameters SlurmdLogFile SlurmUser SuspendExcNodes SuspendProgram SuspendTime TaskPlugin TreeWidth`)
	if c.Version <= 8 {
		denied = append(denied, "CommunicationParameters")
	}
	if !c.given.root.get("Scheduling", "SlurmSettings", "Database").isNull() {
		denied = append(denied, "AccountingStorageType", "AccountingStorageHost", "AccountingStoragePort", "AccountingStorageUser", "JobAcctGatherType")
	}
	return denied
}

func (c checker) deniedBelowCluster() (queue, resource []string) {
	queue = []string{"Nodes", "PartitionName", "ResumeTimeout", "State", "SuspendTime"}
	resource = []string{"CPUs", "Features", "Gres", "NodeAddr", "NodeHostname", "NodeName", "State"}
	if c.Version >= sinceJobLevelScaling {
		return append(queue, "OverSubscribe"), append(resource, "Weight")
	}
	return queue, resource
}

// setting is a custom Slurm setting, from an argument or from the text.
type setting struct {
	name, text string
	at         rule.Path
	// where starts a finding's detail.
	where string
}

func settingsIn(values []*value) []setting {
	var settings []setting
	for _, v := range values {
		settings = append(settings, setting{v.name(), v.text(), inConfiguration, fmt.Sprintf("Line %d: ", v.line())})
	}
	return settings
}

// effectiveSettings are the cluster's, with slurm_settings in place of those that it replaces.
func (c checker) effectiveSettings() []setting {
	names := slices.Sorted(maps.Keys(c.SlurmSettings))
	settings := slices.DeleteFunc(settingsIn(clusterSettings(c.given)), func(s setting) bool { return containsFold(names, s.name) })
	for _, name := range names {
		settings = append(settings, setting{name: name, text: c.SlurmSettings[name], at: rule.Attr("slurm_settings").Key(name)})
	}
	return settings
}

func (c checker) checkSettings() {
	if key := c.given.root.get("Scheduling", "ScalingStrategy"); key != nil && c.Version < sinceScalingStrategy {
		c.report.Add(settingDenied.At(inConfiguration, "ParallelCluster %s has no ScalingStrategy for %s", c.Version, c.name).
			Because("Line %d: the key came with %s. Remove it; head_node_script does its work.", key.line(), sinceScalingStrategy))
	}
	settings := c.effectiveSettings()
	if file := c.given.root.get("Scheduling", "SlurmSettings", "CustomSlurmSettingsIncludeFile"); !file.isNull() && len(settings) > 0 {
		c.report.Add(settingDenied.At(settings[0].at, "%s cannot go with an include file in %s", customSettings, c.name).
			Because("Line %d has CustomSlurmSettingsIncludeFile. Put the settings in that file.", file.line()))
	}
	c.checkDenied(settings, c.deniedForCluster(), c.name)
	forQueue, forResource := c.deniedBelowCluster()
	for _, queue := range queuesOf(c.given) {
		owner := fmt.Sprintf("queue %q", queue.get("Name").text())
		c.checkDenied(settingsIn(queue.get(customSettings).items()), forQueue, owner)
		for _, resource := range queue.get("ComputeResources").items() {
			c.checkDenied(settingsIn(resource.get(customSettings).items()), forResource, fmt.Sprintf("%q in %s", resource.get("Name").text(), owner))
		}
	}
}

func (c checker) checkDenied(settings []setting, denied []string, owner string) {
	if len(settings) > 0 && c.Version < sinceCustomSettings {
		c.report.Add(settingDenied.At(settings[0].at, "ParallelCluster %s takes no custom Slurm settings for %s", c.Version, owner).
			Because("%s%s came with %s.", settings[0].where, customSettings, sinceCustomSettings))
		return
	}
	for _, s := range settings {
		if containsFold(denied, s.name) {
			fix, known := instead[strings.ToLower(s.name)]
			if !known {
				fix = "Remove it."
			}
			c.report.Add(settingDenied.At(s.at, "%s cannot be set for %s", s.name, owner).
				Because("%sParallelCluster sets %s itself, and refuses it in %s. %s", s.where, s.name, customSettings, fix))
		}
	}
}

func (c checker) checkSpreading() {
	const leastLoaded = "%sEach job goes to the least loaded node, so every node keeps a few and none can stop. Remove it."
	for _, s := range c.effectiveSettings() {
		if strings.EqualFold(s.name, "SelectTypeParameters") && lists(s.text, "CR_LLN") {
			c.report.Add(tailSpreading.At(s.at, "CR_LLN spreads the jobs of %s", c.name).Because(leastLoaded, s.where))
		}
	}
	for _, queue := range queuesOf(c.given) {
		name, custom := queue.get("Name").text(), queue.get(customSettings).items()
		if !slices.ContainsFunc(queue.get("ComputeResources").items(), func(resource *value) bool { return elasticNodes(resource) > 0 }) {
			continue
		}
		if lln := lastNamed(custom, "LLN"); lln.isTrue() {
			c.report.Add(tailSpreading.At(inConfiguration, "LLN spreads the jobs of queue %q", name).Because(leastLoaded, fmt.Sprintf("Line %d: ", lln.line())))
		}
		exclusive := queue.get("JobExclusiveAllocation")
		if shared := lastNamed(custom, "OverSubscribe"); c.Version < sinceJobLevelScaling && strings.EqualFold(shared.text(), "EXCLUSIVE") {
			exclusive = shared
		} else if !exclusive.isTrue() {
			exclusive = nil
		}
		if exclusive != nil {
			c.report.Add(tailSpreading.At(inConfiguration, "Every job in queue %q gets whole nodes", name).
				Because("Line %d: with %s, a one-core job launches a node of its own. Remove it, and let the jobs that need whole nodes "+
					"ask with --exclusive. If all of them do, turn this rule off.", exclusive.line(), exclusive.name()))
		}
		c.checkPriorities(queue)
	}
}

// checkPriorities compares Slurm weights, of which the lowest is used first.
func (c checker) checkPriorities(queue *value) {
	const defaultStatic, defaultDynamic = 1, 1000
	resources := queue.get("ComputeResources").items()
	for _, static := range resources {
		count, _ := static.get("MinCount").number(0)
		weight, _ := static.get("StaticNodePriority").number(defaultStatic)
		if count > 0 && slices.ContainsFunc(resources, func(other *value) bool {
			dynamic, known := other.get("DynamicNodePriority").number(defaultDynamic)
			return known && elasticNodes(other) > 0 && dynamic <= weight
		}) {
			c.report.Add(tailSpreading.At(inConfiguration, "The static nodes of %q in queue %q do not fill first", static.get("Name").text(), queue.get("Name").text()).
				Because("Line %d: StaticNodePriority is %d, and Slurm takes the lowest first. Make it lower than every DynamicNodePriority in the queue.",
					static.line(), weight))
		}
	}
}
