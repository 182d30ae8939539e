package parallelcluster

import "cmp"

func (c checker) checkBlocks() {
	for _, queue := range queuesOf(c.given) {
		capacityType := queue.get("CapacityType")
		if capacityType.text() != "CAPACITY_BLOCK" {
			continue
		}
		if c.Version < sinceCapacityBlocks {
			c.report.Add(settingDenied.At(inConfiguration, "ParallelCluster %s cannot put queue %q on a Capacity Block", c.Version, queue.get("Name").text()).
				Because("Line %d: CAPACITY_BLOCK came with %s.", capacityType.line(), sinceCapacityBlocks))
			continue
		}
		for _, resource := range queue.get("ComputeResources").items() {
			c.checkBlockResource(queue, resource)
		}
	}
}

func (c checker) checkBlockResource(queue, resource *value) {
	name, queueName := resource.get("Name").text(), queue.get("Name").text()
	least, leastKnown := resource.get("MinCount").number(0)
	most, mostKnown := resource.get("MaxCount").number(defaultMaxCount)
	if !leastKnown || !mostKnown {
		c.report.Postpone(resource.path+" has a count that is not a number; fill it in with templatefile", blockCounts)
	} else if least != most || least < 1 {
		c.report.Add(blockCounts.At(inConfiguration, "%q in queue %q has MinCount %d and MaxCount %d on a Capacity Block", name, queueName, least, most).
			Because("Line %d: a block's nodes are static. Set both to the same number, from 1 to the size of the block.", resource.line()))
	}
	if cmp.Or(resource.get("CapacityReservationTarget"), queue.get("CapacityReservationTarget")).get("CapacityReservationId").isNull() {
		c.report.Add(blockCounts.At(inConfiguration, "%q in queue %q names no Capacity Block", name, queueName).
			Because("Line %d: set CapacityReservationTarget/CapacityReservationId on it or on its queue.", resource.line()))
	}
}
