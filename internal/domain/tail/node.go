package tail

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

// Node is a size of machine. GPUs or memory left at zero do not limit what fits.
type Node struct {
	// InstanceType is empty for a size given by its figures alone.
	InstanceType string
	Cores        int
	// Threads takes the place of Cores if the export shows that Slurm counts them. It is zero where Cores is certain.
	Threads   int
	GPUs      int
	MemoryMiB int
	// HourlyPrice is zero when not known.
	HourlyPrice float64
}

// NodeOf takes a type's physical cores, as PCS does.
func NodeOf(spec hardware.Spec) Node {
	node := Node{InstanceType: spec.Name, Cores: spec.Cores, Threads: spec.VCPUs, MemoryMiB: spec.MemoryMiB}
	if spec.HasGPUs() {
		node.GPUs = *spec.GPUs
	}
	return node
}

// counting settles what the node's CPUs are.
func (n Node) counting(threads bool) Node {
	if threads {
		n.Cores = max(n.Cores, n.Threads)
	}
	n.Threads = 0
	return n
}

// azureSize splits a name such as Standard_NC24ads_A100_v4 around its number of vCPUs.
var azureSize = regexp.MustCompile(`^(\D+)\d+(.*)$`)

// family is what the sizes of one kind of machine share in their names.
func family(instanceType string) string {
	if hardware.IsAzure(instanceType) {
		return strings.ToLower(azureSize.ReplaceAllString(instanceType, "$1#$2"))
	}
	return hardware.Family(instanceType)
}

// CountedLike scales a size of today's family as today's figures differ from those listed for its type:
// a cluster that counts threads as CPUs, or sets memory aside, does so on every size.
func (n Node) CountedLike(today, listed Node) Node {
	if n.InstanceType == "" || family(n.InstanceType) != family(today.InstanceType) {
		return n
	}
	scaled := func(amount, counted, listed int) int {
		if listed == 0 {
			return amount
		}
		return int(int64(amount) * int64(counted) / int64(listed))
	}
	n.Cores = scaled(n.Cores, today.Cores, listed.Cores)
	n.GPUs = scaled(n.GPUs, today.GPUs, listed.GPUs)
	n.MemoryMiB = scaled(n.MemoryMiB, today.MemoryMiB, listed.MemoryMiB)
	return n
}

func (n Node) String() string {
	switch {
	case n.InstanceType != "":
		return n.InstanceType
	case n.GPUs > 0:
		return fmt.Sprintf("%d-GPU, %d-core", n.GPUs, n.Cores)
	}
	return fmt.Sprintf("%d-core", n.Cores)
}

func (n Node) capacity() room {
	return room{int32(n.Cores * thousandths), int32(n.GPUs * thousandths), int32(n.MemoryMiB)}
}

// fit divides a size among some nodes. What exceeds the node counts as filling it.
func (n Node) fit(size sacct.Size, nodes int) (need room, exceeds bool) {
	asked := [len(need)]int64{size.CPUs * thousandths, size.GPUs * thousandths, size.MemoryMiB}
	exceeds = size.GPUs > 0 && n.GPUs == 0
	for i, has := range n.capacity() {
		each := asked[i] / int64(nodes)
		need[i] = int32(min(each, int64(has)))
		exceeds = exceeds || (has > 0 && each > int64(has))
	}
	return need, exceeds
}

// relativePrice is what an hour of n costs in hours of full. Without both prices, it is n's share of full.
func (n Node) relativePrice(full Node) float64 {
	if n.HourlyPrice > 0 && full.HourlyPrice > 0 {
		return n.HourlyPrice / full.HourlyPrice
	}
	return n.capacity().shareOf(full.capacity())
}

// asCandidate checks that n can stand in for full as a smaller node. Memory left out follows the cores.
func (n Node) asCandidate(full Node) (Node, error) {
	if n.HourlyPrice > 0 && full.HourlyPrice == 0 {
		return n, errors.New("it has a price and today's node has none to compare with: set node.hourly_price")
	}
	if n.MemoryMiB == 0 {
		n.MemoryMiB = full.MemoryMiB * n.Cores / full.Cores
	}
	if n.capacity().shareOf(full.capacity()) > 1 {
		return n, fmt.Errorf("it is not smaller: it has %d cores, %d GPUs and %d MiB, and today's node has %d, %d and %d",
			n.Cores, n.GPUs, n.MemoryMiB, full.Cores, full.GPUs, full.MemoryMiB)
	}
	return n, nil
}

// smallerNodes proposes a half, a quarter and an eighth of full: the nearest sizes in
// its family or, where it has no instance type, plain fractions.
func smallerNodes(full Node) []Node {
	siblings := smallerInFamily(full)
	var sizes []Node
	for _, parts := range []int{2, 4, 8} {
		size := Node{Cores: full.Cores / parts, GPUs: full.GPUs / parts, MemoryMiB: full.MemoryMiB / parts}
		if full.InstanceType != "" {
			if len(siblings) == 0 {
				return nil
			}
			distance := func(n Node) float64 { return math.Abs(math.Log(n.relativePrice(full) * float64(parts))) }
			size = slices.MinFunc(siblings, func(a, b Node) int {
				return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b.Cores, a.Cores))
			})
		}
		if size.Cores > 0 && (size.GPUs > 0) == (full.GPUs > 0) && !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// largestSmallShare is the most that a node may have of another and still count as smaller.
const largestSmallShare = 0.6

// smallerInFamily leaves out sizes that keep most of some resource, as those of
// the hpc families keep the memory: they are not much cheaper.
func smallerInFamily(full Node) []Node {
	var table hardware.Catalog
	listed, _ := table.Lookup(full.InstanceType)
	var siblings []Node
	for _, name := range hardware.Names(full.InstanceType) {
		if family(name) != family(full.InstanceType) {
			continue
		}
		spec, _ := table.Lookup(name)
		size := NodeOf(spec).CountedLike(full, NodeOf(listed)).counting(false)
		if size.Cores > 0 && size.relativePrice(full) <= largestSmallShare {
			siblings = append(siblings, size)
		}
	}
	return siblings
}
