package parallelcluster

import (
	"fmt"
	"slices"
	"strings"
)

const defaultStaticPriority, defaultDynamicPriority = 1, 1000

func (c checker) checkSpreading() {
	const leastLoaded = "%sEach job goes to the least loaded node, so every node keeps a few and none can stop. Remove it."
	for _, s := range c.effectiveSettings() {
		if strings.EqualFold(s.name, "SelectTypeParameters") && lists(s.text, "CR_LLN") {
			c.result.Report.Add(tailSpreading.At(s.at, "CR_LLN spreads the jobs of %s", c.result.Name).Because(leastLoaded, s.where))
		}
	}
	for _, queue := range queuesOf(c.edited) {
		name, custom := queue.get("Name").text(), queue.get(customSettings).items()
		if !slices.ContainsFunc(resourcesOf(queue), func(resource *value) bool { return elasticNodes(resource) > 0 }) {
			continue
		}
		if lln := lastNamed(custom, "LLN"); lln.isTrue() {
			c.result.Report.Add(tailSpreading.At(inConfiguration, "LLN spreads the jobs of queue %q", name).Because(leastLoaded, fmt.Sprintf("Line %d: ", lln.line())))
		}
		exclusive := queue.get("JobExclusiveAllocation")
		if shared := lastNamed(custom, "OverSubscribe"); c.Version < sinceJobLevelScaling && strings.EqualFold(shared.text(), "EXCLUSIVE") {
			exclusive = shared
		} else if !exclusive.isTrue() {
			exclusive = nil
		}
		if exclusive != nil {
			c.result.Report.Add(tailSpreading.At(inConfiguration, "Every job in queue %q gets whole nodes", name).
				Because("Line %d: with %s, a one-core job launches a node of its own. Remove it, and let the jobs that need whole nodes "+
					"ask with --exclusive. If all of them do, turn this rule off.", exclusive.line(), exclusive.name()))
		}
		c.checkPriorities(queue)
	}
}

// checkPriorities compares Slurm weights, of which the lowest is used first.
func (c checker) checkPriorities(queue *value) {
	resources := resourcesOf(queue)
	for _, static := range resources {
		count, _ := static.get("MinCount").number(0)
		weight, _ := static.get("StaticNodePriority").number(defaultStaticPriority)
		if count > 0 && slices.ContainsFunc(resources, func(other *value) bool {
			dynamic, known := other.get("DynamicNodePriority").number(defaultDynamicPriority)
			return known && elasticNodes(other) > 0 && dynamic <= weight
		}) {
			c.result.Report.Add(tailSpreading.At(inConfiguration, "The static nodes of %q in queue %q do not fill first", static.get("Name").text(), queue.get("Name").text()).
				Because("Line %d: StaticNodePriority is %d, and Slurm takes the lowest first. Make it lower than every DynamicNodePriority in the queue.",
					static.line(), weight))
		}
	}
}
