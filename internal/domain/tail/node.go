package tail

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// Node is a size of machine. GPUs or memory left at zero do not limit what fits.
type Node struct {
	// InstanceType is empty for a size given by its figures alone.
	InstanceType string
	Cores        int
	GPUs         int
	MemoryMiB    int
	// HourlyPrice is zero when not known.
	HourlyPrice float64
}

// NodeOf takes a type's physical cores, as PCS does.
func NodeOf(spec hardware.Spec) Node {
	node := Node{InstanceType: spec.Name, Cores: spec.Cores, MemoryMiB: spec.MemoryMiB}
	if spec.HasGPUs() {
		node.GPUs = *spec.GPUs
	}
	return node
}

// CountedLike scales a size of today's family as today's figures differ from those listed for its type:
// a cluster that counts threads as CPUs, or sets memory aside, does so on every size.
func (n Node) CountedLike(today, listed Node) Node {
	if n.InstanceType == "" || hardware.Family(n.InstanceType) != hardware.Family(today.InstanceType) {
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

// relativePrice is what an hour of n costs in hours of full. Without both prices, it is n's share of full.
func (n Node) relativePrice(full Node) float64 {
	if n.HourlyPrice > 0 && full.HourlyPrice > 0 {
		return n.HourlyPrice / full.HourlyPrice
	}
	return n.capacity().shareOf(full.capacity())
}

// AsCandidate checks that n can stand in for full as a smaller node. Memory left out follows the cores.
func (n Node) AsCandidate(full Node) (Node, error) {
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
	family := smallerInFamily(full)
	var sizes []Node
	for _, parts := range []int{2, 4, 8} {
		size := Node{Cores: full.Cores / parts, GPUs: full.GPUs / parts, MemoryMiB: full.MemoryMiB / parts}
		if full.InstanceType != "" {
			if len(family) == 0 {
				return nil
			}
			distance := func(n Node) float64 { return math.Abs(math.Log(n.relativePrice(full) * float64(parts))) }
			size = slices.MinFunc(family, func(a, b Node) int {
				return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(b.Cores, a.Cores))
			})
		}
		if size.Cores > 0 && (size.GPUs > 0) == (full.GPUs > 0) && !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// smallerInFamily leaves out sizes that keep most of some resource, as those of
// the hpc families keep the memory: they are not much cheaper.
func smallerInFamily(full Node) []Node {
	const largestShare = 0.6
	var table hardware.Catalog
	listed, _ := table.Lookup(full.InstanceType)
	var family []Node
	for _, spec := range hardware.EC2Types() {
		if size := NodeOf(spec).CountedLike(full, NodeOf(listed)); hardware.Family(spec.Name) == hardware.Family(full.InstanceType) &&
			size.Cores > 0 && size.relativePrice(full) <= largestShare {
			family = append(family, size)
		}
	}
	return family
}
