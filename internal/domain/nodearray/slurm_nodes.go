package nodearray

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// SlurmNode is what `azslurm scale` tells Slurm of one VM size. A zero figure or an empty text is not known.
type SlurmNode struct {
	CPUs, ThreadsPerCore, Sockets, CoresPerSocket int
	// RealMemory and DefMemPerCPU are in MiB. A dynamic partition has no DefMemPerCPU.
	RealMemory, DefMemPerCPU int
	GPUs                     *int
	// NodeNames is for a static array, and ScontrolCreate for a dynamic one.
	NodeNames, ScontrolCreate string
}

const (
	keyUsePCPU      = cctemplate.ConfigurationPrefix + "slurm.use_pcpu"
	keyDampenMemory = cctemplate.ConfigurationPrefix + "slurm.dampen_memory"
	keyNodePrefix   = cctemplate.ConfigurationPrefix + "slurm.node_prefix"
	keyMemory       = "Memory"
	keySlurmSpec    = cctemplate.ClusterInitPrefix + "slurm:execute"
)

var slurmNodeKeys = []string{
	keyUsePCPU, keyDampenMemory, keyNodePrefix, keyMemory, keySlurmSpec, keySlurmFeature, keySlurmConfig, keyMaxCount, keyMaxCoreCount, keyScaleSetSize,
}

// SlurmNodes gives the array's nodes by VM size, or nil under another scheduler. Pending says that
// some figure hangs on a parameter of the cluster, which was not read.
func SlurmNodes(f Facts) (nodes map[string]SlurmNode, pending bool) {
	if f.Spec.Scheduler != Slurm {
		return nil, false
	}
	record := cctemplate.Record{}
	if f.Template != nil {
		inherited, _ := f.inherited() // nodearray-base reports a fault
		record = f.substitute(inherited.Record)
	} else if live, exists := f.live(); exists {
		maps.Copy(record, live.Record)
	}
	maps.Copy(record, f.Spec.record())
	nodes = map[string]SlurmNode{}
	for _, name := range f.Spec.MachineTypes {
		size, _ := f.Hardware.Lookup(name)
		size.Name = name
		nodes[name] = slurmNode(f.Spec, record, size)
	}
	unread := f.Live == nil || f.Live.Parameters == nil
	return nodes, unread && slices.ContainsFunc(slurmNodeKeys, func(key string) bool { return record.Get(key).Kind == cctemplate.Reference })
}

// lastCountingCores is the last release of cyclecloud-slurm in which use_pcpu makes CPUs count cores.
var lastCountingCores = version.Must(version.NewVersion("4.0.3"))

func slurmNode(s Spec, record cctemplate.Record, size hardware.Spec) SlurmNode {
	node := SlurmNode{CPUs: size.VCPUs, RealMemory: realMemory(record, size), GPUs: size.GPUs}
	switch usePCPU := record.Get(keyUsePCPU); {
	case usePCPU.Is(false) && size.VCPUs > 0:
		node.ThreadsPerCore = 1
	case usePCPU.Literal() && size.Cores > 0:
		node.ThreadsPerCore = size.VCPUs / size.Cores
		if release, err := version.NewVersion(record.Get(keySlurmSpec).String()); err == nil && release.LessThanOrEqual(lastCountingCores) {
			node.CPUs = size.Cores
		}
	}
	if node.ThreadsPerCore > 0 {
		// The autoscaler writes neither figure, so Slurm takes each core for a socket.
		node.Sockets, node.CoresPerSocket = node.CPUs/node.ThreadsPerCore, 1
	}
	count, limited := nodeLimit(s, record, size.VCPUs)
	list, dynamic := features(record)
	prefix := record.Get(keyNodePrefix)
	switch {
	case !autoscales(record):
	case dynamic && !limited:
		node.ScontrolCreate = node.createLine(s.Name, size.Name, list, 1)
	case dynamic:
		node.ScontrolCreate = node.createLine(s.Name, size.Name, list, count)
	case limited && prefix.Literal():
		node.NodeNames = hostList(notInHostName.ReplaceAllString(prefix.String(), "-")+s.Name, count)
	}
	if !dynamic && node.CPUs > 0 {
		node.DefMemPerCPU = node.RealMemory / node.CPUs
	}
	return node
}

func realMemory(record cctemplate.Record, size hardware.Spec) int {
	const least, defaultPercent = 1024, 5
	memory, dampen := record.Get(keyMemory), record.Get(keyDampenMemory)
	total := float64(size.MemoryMiB)
	if !memory.Empty() {
		gib, _ := memory.Float()
		total = 1024 * gib
	}
	percent, isNumber := dampen.Float()
	if total <= 0 || !isNumber && !dampen.Empty() {
		return 0
	}
	percent = math.Trunc(percent)
	if percent == 0 {
		percent = defaultPercent
	}
	return int(max(least, total-max(least, total*percent/100)))
}

// nodeLimit is how many nodes of one size the array's own limits allow, if it has any that are known.
func nodeLimit(s Spec, record cctemplate.Record, vcpus int) (int, bool) {
	var limits []int
	if nodes, given := record.Get(keyMaxCount).Float(); given {
		limits = append(limits, int(nodes))
	}
	if cores, given := record.Get(keyMaxCoreCount).Float(); given && vcpus > 0 {
		limits = append(limits, int(cores)/vcpus)
	}
	group := record.Get(keyScaleSetSize)
	if len(limits) == 0 || !record.Get(keyMaxCount).Literal() || !record.Get(keyMaxCoreCount).Literal() || s.TightlyCoupled && !group.Literal() {
		return 0, false
	}
	if size, given := group.Float(); s.TightlyCoupled && given {
		limits = append(limits, int(size))
	} else if s.TightlyCoupled {
		limits = append(limits, defaultScaleSet)
	}
	return slices.Min(limits), true
}

var (
	notInHostName = regexp.MustCompile(`[^a-zA-Z0-9-]`)
	// A feature goes into a command, so it must be one plain word.
	featureList = regexp.MustCompile(`^[\w.,-]+$`)
)

func hostList(stem string, count int) string {
	if count <= 0 {
		return ""
	}
	return fmt.Sprintf("%s-[1-%d]", stem, count)
}

// createLine names the size as a feature, since the autoscaler otherwise starts the array's first size.
func (n SlurmNode) createLine(array, size string, features []string, count int) string {
	stem := strings.ToLower(array + "-" + strings.TrimPrefix(strings.ToLower(size), "standard_"))
	names, all := hostList(notInHostName.ReplaceAllString(stem, "-"), count), strings.Join(append(slices.Clip(features), size), ",")
	if names == "" || len(features) == 0 || !featureList.MatchString(all) || n.ThreadsPerCore == 0 || n.RealMemory == 0 {
		return ""
	}
	line := fmt.Sprintf("scontrol create NodeName=%s Feature=%s State=CLOUD CPUs=%d ThreadsPerCore=%d RealMemory=%d",
		names, all, n.CPUs, n.ThreadsPerCore, n.RealMemory)
	if n.GPUs != nil && *n.GPUs > 0 {
		line += fmt.Sprintf(" Gres=gpu:%d", *n.GPUs)
	}
	return line
}
