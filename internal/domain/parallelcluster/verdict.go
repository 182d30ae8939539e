package parallelcluster

import (
	"cmp"
	"slices"
)

// judge gives the verdict of ParallelCluster's update_policy.py on a cluster whose compute fleet runs.
func (c *comparison) judge(d difference, p policy) Verdict {
	isNewEntry := d.isEntry && d.before == nil
	pools := c.roots.before.get("LoginNodes", "Pools").items()
	switch p {
	case policyLive, policyByKey:
		return Verdict{Update: UpdateLive}
	case policyStrategy:
		return Verdict{Update: c.byStrategy()}
	case policyPlacement:
		queue, resource := d.within["SlurmQueues"], d.within["ComputeResources"]
		if isManagedGroup(placementGroup(queue.before, resource.before)) && !isManagedGroup(placementGroup(queue.after, resource.after)) {
			return Verdict{Update: UpdateStop}
		}
		return Verdict{Update: c.byStrategy()}
	case policySubnets:
		return c.judgeSubnets(d)
	case policyResize:
		return Verdict{Update: c.judgeResize(d)}
	case policyStorage:
		return c.judgeStorage(d).withLoginNodes(pools, !c.mountsLive(d))
	case policyStop, policyStopAll:
		return Verdict{Update: UpdateStop}.withLoginNodes(pools, p == policyStopAll)
	case policyStopToRemove:
		if isNewEntry {
			return Verdict{Update: UpdateLive}
		}
		return Verdict{Update: UpdateStop}
	case policyStopLogin, policyStopLoginToRemove:
		return Verdict{Update: UpdateLive}.withLoginNodes(pools, !isNewEntry)
	case policyStopPool:
		return Verdict{Update: UpdateLive}.withLoginNodes([]*value{d.within["Pools"].before}, true)
	case policyNever:
		return Verdict{Update: UpdateNewCluster}
	default:
		return Verdict{Update: UpdateUnknown}
	}
}

// withLoginNodes adds that the pools must stop, if that is needed and one of them runs.
func (v Verdict) withLoginNodes(pools []*value, needed bool) Verdict {
	running := slices.ContainsFunc(pools, func(pool *value) bool { return pool != nil && pool.get("Count").text() != "0" })
	if !needed || !running || v.Update == UpdateNewCluster {
		return v
	}
	v.StopsLoginNodes = true
	if v.Update != UpdateStop {
		v.Update = UpdateStopLoginNodes
	}
	return v
}

func (c *comparison) byStrategy() Update {
	if c.version < sinceQueueUpdateStrategy {
		return UpdateStop
	}
	strategy := c.roots.after.get("Scheduling", "SlurmSettings", "QueueUpdateStrategy").text()
	return cmp.Or(map[string]Update{"DRAIN": UpdateDrain, "TERMINATE": UpdateTerminate}[strategy], UpdateStop)
}

// placementGroup is a compute resource's own, or else its queue's.
func placementGroup(queue, resource *value) *value {
	if own := resource.get("Networking", "PlacementGroup"); len(own.items()) > 0 {
		return own
	}
	return queue.get("Networking", "PlacementGroup")
}

func namesGroup(group *value) bool { return group.get("Name").text()+group.get("Id").text() != "" }

func isManagedGroup(group *value) bool { return group.get("Enabled").isTrue() && !namesGroup(group) }

func (c *comparison) judgeSubnets(d difference) Verdict {
	if len(keptLustre(c.roots)) > 0 {
		return Verdict{Update: UpdateNewCluster, losesLustre: true}
	}
	dropped := slices.ContainsFunc(d.before.items(), func(old *value) bool {
		return !slices.ContainsFunc(d.after.items(), func(subnet *value) bool { return subnet.text() == old.text() })
	})
	if dropped || len(d.before.items()) == 0 {
		return Verdict{Update: c.byStrategy()}
	}
	return Verdict{Update: UpdateLive}
}

// keptLustre names the FSx for Lustre file systems that the cluster owns in both configurations.
func keptLustre(roots pair) []string {
	managed := func(root *value) (names []string) {
		for _, storage := range root.get("SharedStorage").items() {
			if storage.get("StorageType").text() == "FsxLustre" && storage.get("FsxLustreSettings", "FileSystemId") == nil {
				names = append(names, storage.get("Name").text())
			}
		}
		return names
	}
	kept := managed(roots.after)
	return slices.DeleteFunc(managed(roots.before), func(name string) bool { return !slices.Contains(kept, name) })
}

func (c *comparison) judgeResize(d difference) Update {
	shrinking := UpdateStop
	if c.byStrategy() == UpdateTerminate && c.version >= sinceResizeByTerminate {
		shrinking = UpdateTerminate
	}
	if d.isEntry {
		if d.before == nil && c.version >= sinceQueueUpdateStrategy {
			return UpdateLive
		}
		return shrinking
	}
	most := d.within["ComputeResources"].get("MaxCount")
	total, totalKnown := most.growth(defaultMaxCount)
	static, staticKnown := d.growth(0)
	switch {
	case !totalKnown || !staticKnown:
		return UpdateUnknown
	case d.key == "MaxCount" && total >= 0:
		return UpdateLive
	// ParallelCluster looks at the two counts together only when both are edited.
	case d.key == "MinCount" && c.version >= sinceResizeByTerminate && most.before.meaning() != most.after.meaning() && total >= static:
		return UpdateLive
	}
	return shrinking
}

func (p pair) growth(fallback int) (int, bool) {
	from, fromKnown := p.before.number(fallback)
	to, toKnown := p.after.number(fallback)
	return to - from, fromKnown && toKnown
}

func (c *comparison) judgeStorage(d difference) Verdict {
	switch {
	case c.version < sinceStorageUpdates || slices.Contains([]string{"home", "/home"}, d.either().get("MountDir").text()):
		return Verdict{Update: UpdateNewCluster}
	case !d.isEntry: // 3.14.2 fails on a new MountDir unless everything is stopped.
		return Verdict{Update: UpdateStop}
	case c.mountsLive(d):
		return Verdict{Update: UpdateLive}
	}
	return Verdict{Update: c.byStrategy()}
}

func (c *comparison) mountsLive(d difference) bool {
	return d.isEntry && c.version >= sinceLiveMounts && d.either().get("StorageType").text() != "Ebs" && isExternal(d.either())
}

func storageSettings(storage *value) *value {
	return storage.get(storage.get("StorageType").text() + "Settings")
}

func isExternal(storage *value) bool {
	settings := storageSettings(storage)
	return cmp.Or(settings.get("VolumeId"), settings.get("FileSystemId"), settings.get("FileCacheId")) != nil
}
