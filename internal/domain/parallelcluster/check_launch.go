package parallelcluster

import (
	"fmt"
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
		c.result.Report.Add(settingDenied.At(rule.Attr("head_node_script_url"), "The head node of %s needs no script", c.result.Name).
			Because("The script is for %q before ParallelCluster %s, so it was not added. Remove head_node_script_url.", AllOrNothing, sinceScalingStrategy).
			As(rule.Warning))
	}
	if !c.checkStrategy() {
		return
	}
	for _, queue := range queuesOf(c.edited) {
		c.checkQueueLaunches(queue)
	}
}

// checkStrategy reports whether all-or-nothing is in force. If not, its holes are beside the point.
func (c checker) checkStrategy() bool {
	at := rule.Attr("scaling_strategy")
	switch {
	case c.Strategy == GreedyAllOrNothing && c.Version < sinceScalingStrategy:
		c.result.Report.Add(settingDenied.At(at, "ParallelCluster %s has no %s for %s", c.Version, c.Strategy, c.result.Name).
			Because("It came with %s. Use %q.", sinceScalingStrategy, AllOrNothing))
	case c.allStatic(): // The strategy governs only elastic nodes.
	case c.Strategy == GreedyAllOrNothing:
		c.result.Report.Add(launchPartial.At(at, "%s launches nodes that it cannot use in %s", c.Strategy, c.result.Name).
			Because("What is left over from a short launch bills until it is terminated, on every retry. Use %q.", AllOrNothing))
	case c.Strategy == BestEffort:
		c.result.Report.Add(launchPartial.At(at, "%s keeps part of a job's nodes running in %s", c.Strategy, c.result.Name).
			Because("They idle and bill while the job retries. Use %q.", AllOrNothing))
	case c.needsScript() && !c.edited.runs(onConfigured, c.ScriptURL) && !c.allQueuesExclusive():
		c.result.Report.Add(c.scriptMissing())
	default:
		return true
	}
	return false
}

func (c checker) allStatic() bool {
	resources := allResources(c.edited)
	return len(resources) > 0 && !slices.ContainsFunc(resources, func(resource *value) bool {
		least, most, known := counts(resource)
		return !known || least != most
	})
}

func (c checker) allQueuesExclusive() bool {
	return c.Version >= sinceJobLevelScaling &&
		!slices.ContainsFunc(queuesOf(c.edited), func(queue *value) bool { return !queue.get("JobExclusiveAllocation").isTrue() })
}

func (c checker) scriptMissing() rule.Finding {
	finding := launchPartial.At(rule.Attr("parallelcluster_version"), "The head node of %s needs a script for all-or-nothing", c.result.Name)
	if taken := c.given.action(onConfigured).get("Script"); taken != nil {
		return finding.Because("ParallelCluster %s has no key for it, and OnNodeConfigured already runs another script (line %d). "+
			"Add the lines of head_node_script to that script, and set head_node_script_url to its address.", c.Version, taken.line())
	}
	return finding.Because("ParallelCluster %s has no key for it. Put head_node_script in S3 and set head_node_script_url, "+
		"or upgrade to %s or later.", c.Version, sinceScalingStrategy)
}

// counts is not known where one of them is a placeholder.
func counts(resource *value) (least, most int, known bool) {
	least, leastKnown := resource.get("MinCount").number(0)
	most, mostKnown := resource.get("MaxCount").number(defaultMaxCount)
	return least, most, leastKnown && mostKnown
}

func elasticNodes(resource *value) int {
	if least, most, known := counts(resource); known {
		return most - least
	}
	return 0
}

func (c checker) checkQueueLaunches(queue *value) {
	const consequence = "Nodes can launch, fail to be assigned and be terminated, on every retry."
	name, subnets := queue.get("Name").text(), len(queue.get("Networking", "SubnetIds").items())
	widest, limited := lastNamed(queue.get(customSettings).items(), "MaxNodes").number(math.MaxInt)
	if !limited {
		widest = math.MaxInt
	}
	var elastic []string
	for _, resource := range resourcesOf(queue) {
		nodes, resourceName := elasticNodes(resource), resource.get("Name").text()
		if nodes > 0 {
			elastic = append(elastic, resourceName)
		}
		if types := len(resource.get("Instances").items()); min(nodes, widest) > 1 && types > 1 && subnets > 1 {
			c.result.Report.Add(launchPartial.At(inConfiguration, "%q in queue %q has several instance types and several subnets", resourceName, name).
				Because("Line %d: with %d types and %d subnets, EC2 is not given a minimum count. %s Keep one type, or one subnet.",
					resource.line(), types, subnets, consequence))
		}
		if min(nodes, widest) > launchBatch {
			c.result.Report.Add(launchPartial.At(inConfiguration, "%q in queue %q can launch more than %d nodes for one job", resourceName, name, launchBatch).
				Because("Line %d: it has %d elastic nodes, and they launch in batches of %d. %s Lower MaxCount, or set MaxNodes: %[3]d in the queue's %[5]s.",
					resource.line(), nodes, launchBatch, consequence, customSettings))
		}
	}
	if len(elastic) > 1 && widest > 1 {
		c.result.Notes = append(c.result.Notes, fmt.Sprintf("A job in queue %q can span the compute resources %s, which launch separately, "+
			"so all-or-nothing holds for each alone. A job with several nodes can name one with --constraint.", name, strings.Join(elastic, ", ")))
	}
}
