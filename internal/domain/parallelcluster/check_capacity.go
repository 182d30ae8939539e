package parallelcluster

import (
	"cmp"
	"slices"
)

func isOnBlock(queue *value) bool { return queue.get("CapacityType").text() == "CAPACITY_BLOCK" }

func (c checker) checkCapacity() {
	for _, queue := range queuesOf(c.edited) {
		name := queue.get("Name").text()
		if isOnBlock(queue) && c.Version < sinceCapacityBlocks {
			c.result.Report.Add(settingDenied.At(inConfiguration, "ParallelCluster %s cannot put queue %q on a Capacity Block", c.Version, name).
				Because("Line %d: CAPACITY_BLOCK came with %s.", queue.get("CapacityType").line(), sinceCapacityBlocks))
			continue
		}
		c.checkAllocationStrategy(queue)
		if !isOnBlock(queue) {
			continue
		}
		var placed *value
		for _, resource := range resourcesOf(queue) {
			c.checkBlockResource(queue, resource)
			if group := placementGroup(queue, resource); group.get("Enabled").isTrue() || namesGroup(group) {
				placed = cmp.Or(placed, group)
			}
		}
		if placed != nil {
			c.result.Report.Add(settingDenied.At(inConfiguration, "Queue %q has a placement group on a Capacity Block", name).
				Because("Line %d: EC2 supports none there. ParallelCluster only warns, and launches can then fail for lack of capacity "+
					"while the block still has room. Remove the placement group.", placed.line()))
		}
	}
}

// refusedStrategies is by capacity type. A Capacity Block takes none at all.
var refusedStrategies = map[string][]string{
	"ONDEMAND": {"capacity-optimized", "price-capacity-optimized", "capacity-optimized-prioritized"},
	"SPOT":     {"prioritized"},
}

// checkAllocationStrategy follows ParallelCluster, which reads the strategy only for a list of Instances.
func (c checker) checkAllocationStrategy(queue *value) {
	strategy, capacityType := queue.get("AllocationStrategy"), cmp.Or(queue.get("CapacityType").text(), "ONDEMAND")
	if strategy.isNull() || !slices.ContainsFunc(resourcesOf(queue), func(resource *value) bool { return resource.get("Instances") != nil }) {
		return
	}
	if isOnBlock(queue) || slices.Contains(refusedStrategies[capacityType], strategy.text()) {
		c.result.Report.Add(settingDenied.At(inConfiguration, "Queue %q cannot have the allocation strategy %s", queue.get("Name").text(), strategy.text()).
			Because("Line %d: ParallelCluster refuses it with the capacity type %s. Remove it.", strategy.line(), capacityType))
	}
}

func (c checker) checkBlockResource(queue, resource *value) {
	name, queueName := resource.get("Name").text(), queue.get("Name").text()
	if least, most, known := counts(resource); !known {
		c.result.Report.Postpone(resource.path+" has a count that is not a number; fill it in with templatefile", blockCounts)
	} else if least != most || least < 1 {
		c.result.Report.Add(blockCounts.At(inConfiguration, "%q in queue %q has MinCount %d and MaxCount %d on a Capacity Block", name, queueName, least, most).
			Because("Line %d: a block's nodes are static. Set both to the same number, from 1 to the size of the block.", resource.line()))
	}
	if cmp.Or(resource.get("CapacityReservationTarget"), queue.get("CapacityReservationTarget")).get("CapacityReservationId").isNull() {
		c.result.Report.Add(blockCounts.At(inConfiguration, "%q in queue %q names no Capacity Block", name, queueName).
			Because("Line %d: set CapacityReservationTarget/CapacityReservationId on it or on its queue.", resource.line()))
	}
}
