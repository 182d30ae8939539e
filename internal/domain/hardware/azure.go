package hardware

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware/data"
)

// LacksInfiniBand reports whether the table says that an Azure size has no InfiniBand.
func LacksInfiniBand(size string) bool { return infiniBandCells()[strings.ToLower(size)] == "false" }

// infiniBandCells holds the one column that only Azure's table has and a rule reads.
var infiniBandCells = sync.OnceValue(func() map[string]string {
	records, err := csv.NewReader(strings.NewReader(data.AzureTopology)).ReadAll()
	if err != nil {
		panic(fmt.Sprintf("hardware table: %v", err))
	}
	column := slices.Index(records[0], "infiniband")
	cells := make(map[string]string, len(records))
	for _, record := range records[1:] {
		cells[strings.ToLower(record[0])] = record[column]
	}
	return cells
})
