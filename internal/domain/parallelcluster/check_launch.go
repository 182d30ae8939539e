package parallelcluster

import (
	"math"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	launchBatch     = 500
	defaultMaxCount = 10
)

func (c checker) checkLaunches() {
	if c.ScriptURL != "" && !c.needsScript() {
		c.report.Add(settingDenied.At(rule.Attr("head_node_script_url"), "The head node of %s needs no script", c.name).
			Because("The script is for %q before ParallelCluster %s, so it was not added. Remove head_node_script_url.", AllOrNothing, sinceScalingStrategy).
			As(rule.Warning))
	}
	if !c.checkStrategy() {
		return
	}
	for _, queue := range queuesOf(c.given) {
		c.checkQueueLaunches(queue)
	}
}

// checkStrategy reports whether all-or-nothing is in force. If not, its holes are beside the point.
func (c checker) checkStrategy() bool {
	at := rule.Attr("scaling_strategy")
	switch {
	case c.Strategy == GreedyAllOrNothing && c.Version < sinceScalingStrategy:
		c.report.Add(settingDenied.At(at, "ParallelCluster %s has no %s for %s", c.Version, c.Strategy, c.name).
			Because("It came with %s. Use %q.", sinceScalingStrategy, AllOrNothing))
	case c.Strategy == GreedyAllOrNothing:
		c.report.Add(launchPartial.At(at, "%s launches nodes that it cannot use in %s", c.Strategy, c.name).
			Because("What is left over from a short launch bills until it is terminated, on every retry. Use %q.", AllOrNothing))
	case c.Strategy == BestEffort:
		c.report.Add(launchPartial.At(at, "%s keeps part of a job's nodes running in %s", c.Strategy, c.name).
			Because("They idle and bill while the job retries. Use %q.", AllOrNothing))
	case c.needsScript() && !c.runsScript(c.edited) && !c.allQueuesExclusive():
		c.report.Add(c.scriptMissing())
	default:
		return true
	}
	return false
}

func (c checker) allQueuesExclusive() bool {
	return c.Version >= sinceJobLevelScaling &&
		!slices.ContainsFunc(queuesOf(c.given), func(queue *value) bool { return !queue.get("JobExclusiveAllocation").isTrue() })
}

func (c checker) scriptMissing() rule.Finding {
	finding := launchPartial.At(rule.Attr("parallelcluster_version"), "The head node of %s needs a script for all-or-nothing", c.name)
	if taken := c.given.root.get(headNodeAction...).get("Script"); taken != nil {
		return finding.Because("ParallelCluster %s has no key for it, and OnNodeConfigured already runs another script (line %d). "+
			"Add the lines of head_node_script to that script, and set head_node_script_url to its address.", c.Version, taken.line())
	}
	return finding.Because("ParallelCluster %s has no key for it. Put head_node_script in S3 and set head_node_script_url, "+
		"or upgrade to %s or later.", c.Version, sinceScalingStrategy)
}

// elasticNodes takes a count that is a placeholder as none.
func elasticNodes(resource *value) int {
	least, leastKnown := resource.get("MinCount").number(0)
	most, mostKnown := resource.get("MaxCount").number(defaultMaxCount)
	if !leastKnown || !mostKnown {
		return 0
	}
	return most - least
}

func (c checker) checkQueueLaunches(queue *value) {
	const consequence = "Nodes can launch, fail to be assigned and be terminated, on every retry."
	name, subnets := queue.get("Name").text(), len(queue.get("Networking", "SubnetIds").items())
	widest, limited := lastNamed(queue.get(customSettings).items(), "MaxNodes").number(math.MaxInt)
	if !limited {
		widest = math.MaxInt
	}
	var elastic []string
	for _, resource := range queue.get("ComputeResources").items() {
		nodes, resourceName := elasticNodes(resource), resource.get("Name").text()
		if nodes > 0 {
			elastic = append(elastic, resourceName)
		}
		if types := len(resource.get("Instances").items()); min(nodes, widest) > 1 && types > 1 && subnets > 1 {
			c.report.Add(launchPartial.At(inConfiguration, "%q in queue %q has several instance types and several subnets", resourceName, name).
				Because("Line %d: with %d types and %d subnets, EC2 is not given a minimum count. %s Keep one type, or one subnet.",
					resource.line(), types, subnets, consequence))
		}
		if min(nodes, widest) > launchBatch {
			c.report.Add(launchPartial.At(inConfiguration, "%q in queue %q can launch more than %d nodes for one job", resourceName, name, launchBatch).
				Because("Line %d: it has %d elastic nodes, and they launch in batches of %d. %s Lower MaxCount, or set MaxNodes: %[3]d in the queue's %[5]s.",
					resource.line(), nodes, launchBatch, consequence, customSettings))
		}
	}
	if len(elastic) > 1 && widest > 1 {
		c.report.Add(launchPartial.At(inConfiguration, "A job in queue %q can span %d compute resources", name, len(elastic)).
			Because("Line %d: %s launch separately. %s Give each its own queue or, if every job with several nodes "+
				"names one with --constraint, turn this rule off.", queue.line(), strings.Join(elastic, ", "), consequence))
	}
}
