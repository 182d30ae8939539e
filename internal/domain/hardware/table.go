package hardware

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware/data"
)

var (
	ec2Table   = sync.OnceValue(func() map[string]Spec { return mustParse(data.EC2Topology) })
	azureTable = sync.OnceValue(func() map[string]Spec { return mustParse(data.AzureTopology) })
)

// EC2Types lists the table's EC2 instance types, sorted by name.
func EC2Types() []Spec { return sorted(ec2Table()) }

// Names lists the table's names for the cloud that name seems to belong to.
func Names(name string) []string {
	table := ec2Table
	if IsAzure(name) {
		table = azureTable
	}
	var names []string
	for _, spec := range sorted(table()) {
		names = append(names, spec.Name)
	}
	return names
}

func sorted(table map[string]Spec) []Spec {
	return slices.SortedFunc(maps.Values(table), func(a, b Spec) int { return strings.Compare(a.Name, b.Name) })
}

// tableRow ignores letter case for Azure only, as the clouds do.
func tableRow(name string) (Spec, bool) {
	if IsAzure(name) {
		spec, ok := azureTable()[strings.ToLower(name)]
		return spec, ok
	}
	spec, ok := ec2Table()[name]
	return spec, ok
}

// mustParse panics on a malformed table, which only a bad build can hold.
func mustParse(text string) map[string]Spec {
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		panic(fmt.Sprintf("hardware table: %v", err))
	}
	table := make(map[string]Spec, len(records))
	for _, record := range records[1:] {
		spec := parseRow(records[0], record)
		table[strings.ToLower(spec.Name)] = spec
	}
	return table
}

func parseRow(header, record []string) Spec {
	text := func(column string) string {
		if i := slices.Index(header, column); i >= 0 {
			return record[i]
		}
		return ""
	}
	count := func(column string) int {
		if text(column) == "" {
			return 0
		}
		n, err := strconv.Atoi(text(column))
		if err != nil {
			panic(fmt.Sprintf("hardware table: %s of %s: %v", column, record[0], err))
		}
		return n
	}
	spec := Spec{
		Name:           text("instance_type"),
		Architecture:   text("architecture"),
		MemoryMiB:      count("memory_mib"),
		VCPUs:          count("vcpus"),
		Cores:          count("cores"),
		ThreadsPerCore: count("threads_per_core"),
		Sockets:        count("sockets"),
		NUMANodes:      count("numa_nodes"),
		L3Domains:      count("l3_domains"),
		GPUModel:       text("gpu_model"),
		Source:         text("source"),
	}
	if text("gpus") != "" {
		spec.GPUs = new(count("gpus"))
	}
	return spec
}
