package nodearray

import (
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Status is a cluster as the server reports it. Its records can hold secrets.
type Status struct {
	// Started is set when the cluster runs, or is on its way to.
	Started bool
	Arrays  []Array
	// Survey is nil unless the cluster was read for a write, which takes two more calls.
	Survey *Survey
}

// Survey is what the node list and the datastore add to a Status.
type Survey struct {
	// Fixed holds the nodes that have a [[node]] section, such as the scheduler. They have no buckets.
	Fixed []Array
	// Queried is set when the datastore answered.
	Queried bool
	// Refusal is the server's answer to a read that it refused.
	Refusal string
}

// Array is a nodearray on the server.
type Array struct {
	Name    string
	Record  cctemplate.Record
	Buckets []Bucket
}

// Bucket is one VM size of an array.
type Bucket struct {
	MachineType  string
	NotActivated bool
	Disabled     bool
	ActiveNodes  int
	VCPUs        int
	// RegionalCores is the region's quota, which on a Spot array is the Spot quota. It is nil when not reported.
	RegionalCores *int64
	// FamilyCores is the quota of the size's family, on a regular array.
	FamilyCores *int64
}

// Array finds a nodearray, in any letter case.
func (s *Status) Array(name string) (Array, bool) { return named(s.Arrays, name) }

func (s *Status) fixed() []Array {
	if s.Survey == nil {
		return nil
	}
	return s.Survey.Fixed
}

func named(arrays []Array, name string) (Array, bool) {
	for _, array := range arrays {
		if strings.EqualFold(array.Name, name) {
			return array, true
		}
	}
	return Array{}, false
}

// Names lists the arrays, apart from those that a destroy left disabled.
func (s *Status) Names() []string {
	var names []string
	for _, array := range s.Arrays {
		if !array.Retired() {
			names = append(names, array.Name)
		}
	}
	return names
}

// ActiveNodes counts the VMs that run or are starting.
func (a Array) ActiveNodes() int {
	total := 0
	for _, bucket := range a.Buckets {
		total += bucket.ActiveNodes
	}
	return total
}

// AwaitsActivation reports whether the array is unusable until the cluster is started again.
func (a Array) AwaitsActivation() bool {
	for _, bucket := range a.Buckets {
		if bucket.NotActivated {
			return true
		}
	}
	return false
}

// autoscales reports whether the scheduler starts the nodes of a record.
func autoscales(record cctemplate.Record) bool {
	return !record.Get(keyAutoscale).Is(false) && !record.Get(keySlurmAutoscale).Is(false)
}
