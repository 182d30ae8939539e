package parallelcluster

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Update says what ParallelCluster needs in order to apply a change. Its values are public.
type Update string

// The kinds of Update.
const (
	UpdateLive       Update = "live"
	UpdateDrain      Update = "drain"
	UpdateTerminate  Update = "terminate"
	UpdateStop       Update = "stop"
	UpdateNewCluster Update = "new_cluster"
	// UpdateUnknown is for keys whose update policy this package does not hold.
	UpdateUnknown Update = "unknown"
)

// Change is one value that differs. From or To is empty where it is absent.
type Change struct {
	Path, From, To string
	Update         Update
}

const (
	queuePath    = `^Scheduling/SlurmQueues\[[^\]]*\]`
	resourcePath = queuePath + `/ComputeResources\[[^\]]*\]`
)

// The policies that depend on the configuration.
const (
	byQueueStrategy Update = "by queue strategy"
	byResize        Update = "by resize"
)

// updatePolicies is searched in order. Added is for a value that is new, where that differs.
var updatePolicies = []struct {
	path           *regexp.Regexp
	changed, added Update
}{
	{path: regexp.MustCompile(`^Scheduling/(ScalingStrategy|SlurmSettings/QueueUpdateStrategy)$|/CustomSlurmSettings`), changed: UpdateLive},
	{path: regexp.MustCompile(`^DevSettings/Timeouts/ComputeNodeBootstrapTimeout$`), changed: UpdateLive},
	{path: regexp.MustCompile(`^Scheduling/SlurmSettings/(ScaledownIdletime|EnableMemoryBasedScheduling|Database/)`), changed: UpdateStop},
	{path: regexp.MustCompile(queuePath + `.*/(JobExclusiveAllocation|StaticNodePriority|DynamicNodePriority)$`), changed: UpdateLive},
	{path: regexp.MustCompile(queuePath + `/Networking/AssignPublicIp$`), changed: UpdateNewCluster},
	{path: regexp.MustCompile(queuePath + `/Networking/SubnetIds`), changed: byQueueStrategy, added: UpdateLive},
	{path: regexp.MustCompile(resourcePath + `/Instances\[`), changed: UpdateStop, added: UpdateLive},
	{path: regexp.MustCompile(resourcePath + `/(InstanceType|DisableSimultaneousMultithreading)$`), changed: UpdateStop},
	{path: regexp.MustCompile(resourcePath + `/(MinCount|MaxCount)$`), changed: byResize},
	{
		path:    regexp.MustCompile(queuePath + `.*/(CapacityType|AllocationStrategy|CapacityReservationTarget|Efa|SpotPrice|SchedulableMemory|Tags)\b`),
		changed: byQueueStrategy,
	},
}

// defaults are the values for which writing the key is no change.
var defaults = map[string]string{
	"ScalingStrategy": AllOrNothing, "ScaledownIdletime": strconv.Itoa(defaultIdleMinutes), "MinCount": "0", "MaxCount": strconv.Itoa(defaultMaxCount),
	"CapacityType": "ONDEMAND", "AllocationStrategy": "lowest-price", "EnableMemoryBasedScheduling": "false",
}

// comparison holds two configurations, each as its scalars by path.
type comparison struct {
	before, after map[string]string
	version       Version
}

func changes(before, after *document, version Version) []Change {
	c := comparison{before.root.leaves(), after.root.leaves(), version}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(c.before)), maps.Keys(c.after))
	slices.Sort(paths)
	var all []Change
	for _, path := range slices.Compact(paths) {
		if valueAt(c.before, path) == valueAt(c.after, path) {
			continue
		}
		change, whole := c.wholeEntry(path)
		if !whole {
			change = Change{Path: path, From: c.before[path], To: c.after[path], Update: c.update(path)}
		}
		if len(all) == 0 || all[len(all)-1] != change {
			all = append(all, change)
		}
	}
	return all
}

func valueAt(leaves map[string]string, path string) string {
	return cmp.Or(leaves[path], defaults[path[strings.LastIndex(path, "/")+1:]])
}

var entryPaths = []*regexp.Regexp{regexp.MustCompile(queuePath), regexp.MustCompile(resourcePath)}

// wholeEntry folds the values of a queue or compute resource that is added or removed into one change.
func (c comparison) wholeEntry(path string) (Change, bool) {
	for _, pattern := range entryPaths {
		entry := pattern.FindString(path)
		switch from, to := c.before[entry+"/Name"], c.after[entry+"/Name"]; {
		case from == "" && to != "":
			return Change{Path: entry, To: to, Update: UpdateLive}, true
		case from != "" && to == "":
			return Change{Path: entry, From: from, Update: c.shrinking()}, true
		}
	}
	return Change{}, false
}

func (c comparison) update(path string) Update {
	for _, policy := range updatePolicies {
		if !policy.path.MatchString(path) {
			continue
		}
		if _, existed := c.before[path]; !existed && policy.added != "" {
			return policy.added
		}
		if policy.changed == byQueueStrategy {
			return c.queueStrategy()
		}
		if policy.changed == byResize {
			return c.resize(path[:strings.LastIndex(path, "/")])
		}
		return policy.changed
	}
	return UpdateUnknown
}

func (c comparison) queueStrategy() Update {
	return cmp.Or(map[string]Update{"DRAIN": UpdateDrain, "TERMINATE": UpdateTerminate}[c.after["Scheduling/SlurmSettings/QueueUpdateStrategy"]], UpdateStop)
}

func (c comparison) shrinking() Update {
	if c.queueStrategy() == UpdateTerminate && c.version >= sinceResizeByTerminate {
		return UpdateTerminate
	}
	return UpdateStop
}

// resize is live when neither the static nor the elastic nodes become fewer.
func (c comparison) resize(resource string) Update {
	var growth [2]int
	for i, key := range []string{"/MinCount", "/MaxCount"} {
		from, errFrom := strconv.Atoi(valueAt(c.before, resource+key))
		to, errTo := strconv.Atoi(valueAt(c.after, resource+key))
		if errFrom != nil || errTo != nil {
			return UpdateUnknown
		}
		growth[i] = to - from
	}
	if static, total := growth[0], growth[1]; static >= 0 && total >= static {
		return UpdateLive
	}
	return c.shrinking()
}

func (c checker) checkChanges(all []Change) {
	for _, kind := range []struct {
		update       Update
		summary, fix string
	}{
		{
			UpdateStop, "The update of %s needs a stopped compute fleet",
			"Run `pcluster update-compute-fleet --status STOP_REQUESTED` first, which ends running jobs. AWS's Terraform provider does not do it for you.",
		},
		{UpdateNewCluster, "ParallelCluster cannot make this update to %s", "Undo it, or create a new cluster."},
	} {
		var lines []string
		for _, change := range all {
			if change.Update == kind.update {
				lines = append(lines, fmt.Sprintf("- %s: %s -> %s", change.Path, cmp.Or(change.From, "(none)"), cmp.Or(change.To, "(none)")))
			}
		}
		if len(lines) > 0 {
			c.report.Add(changeNeedsStop.At(rule.Attr("previous_configuration"), kind.summary, c.name).
				Because("%s\n\n%s", strings.Join(lines, "\n"), kind.fix))
		}
	}
}
