package awssim

import (
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware/data"
)

// catalogue holds every type of the hardware table. Accounts share it, and must not change it.
var catalogue = sync.OnceValue(func() (types []InstanceType) {
	networks := map[string]csvRow{}
	for _, row := range csvRows(data.EC2Network) {
		networks[row["instance_type"]] = row
	}
	for _, row := range csvRows(data.EC2Topology) {
		network := networks[row["instance_type"]]
		t := InstanceType{
			Name: row["instance_type"], Architecture: row["architecture"], VCPUs: row.count("vcpus"), Cores: row.count("cores"), memoryMiB: row.count("memory_mib"),
			GPUs: row.count("gpus"), Zones: map[string][]string{TypeOnlyInZoneB: {ZoneB}, TypeNotSold: {}}[row["instance_type"]],
			NetworkCards: network.count("network_cards"), InterfacesPerCard: network.count("interfaces_per_card"), EFAs: network.count("max_efa_interfaces"),
			UsageClasses: strings.Fields(network["usage_classes"]), strategies: strings.Fields(network["placement_strategies"]),
			validCores: network.counts("valid_cores"), validThreads: network.counts("valid_threads"),
		}
		t.gpuMaker, t.GPUModel, _ = strings.Cut(row["gpu_model"], " ")
		types = append(types, t)
	}
	return types
})

type csvRow map[string]string

func csvRows(text string) []csvRow {
	records := must(csv.NewReader(strings.NewReader(text)).ReadAll())
	return each(records[1:], func(record []string) csvRow {
		row := csvRow{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		return row
	})
}

// count is zero for an empty cell.
func (r csvRow) count(column string) int {
	count, _ := strconv.Atoi(r[column])
	return count
}

// counts reads numbers, and ranges such as 4-96/2.
func (r csvRow) counts(column string) (counts []int) {
	for _, item := range strings.Fields(r[column]) {
		first, last, step := 0, 0, 1
		_, _ = fmt.Sscanf(item, "%d-%d/%d", &first, &last, &step)
		for n := first; n <= max(first, last); n += step {
			counts = append(counts, n)
		}
	}
	return counts
}
