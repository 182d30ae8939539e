package hardware

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware/data"
)

// The types of network interface, as EC2 spells them.
const (
	InterfacePlain   = "interface"
	InterfaceEFA     = "efa"
	InterfaceEFAOnly = "efa-only"
)

// Capabilities are what EC2 lets a launch template ask of an instance type.
type Capabilities struct {
	InstanceType string
	Cards        []Card
	// MaxEFAs is zero for a type with no EFA.
	MaxEFAs             int
	UsageClasses        []string
	PlacementStrategies []string
	// ValidCores and ValidThreads are empty for a type that takes no CPU options.
	ValidCores, ValidThreads []int
}

// Card is one network card.
type Card struct {
	MaxInterfaces int
	// InterfaceTypes is empty where EC2 does not tell.
	InterfaceTypes []string
}

// CardTakes reports whether a card can hold an interface of type efa or efa-only. Where EC2 lists no
// types, a type with fewer EFAs than cards is taken to lack it on card 0, as ParallelCluster does.
func (c Capabilities) CardTakes(card int, interfaceType string) bool {
	if listed := c.Cards[card].InterfaceTypes; len(listed) > 0 {
		return slices.Contains(listed, interfaceType)
	}
	return c.MaxEFAs > 0 && (card > 0 || c.MaxEFAs >= len(c.Cards))
}

// Slot is the place and type of one network interface.
type Slot struct {
	Card, Device int
	Type         string
}

// IsEFA reports whether the interface is an EFA of either type.
func (s Slot) IsEFA() bool { return s.Type == InterfaceEFA || s.Type == InterfaceEFAOnly }

// IsPrimary reports whether it is the instance's primary interface.
func (s Slot) IsPrimary() bool { return s.Card == 0 && s.Device == 0 }

// EFALayout gives the type all its EFAs. It is empty for a type that has none.
// It never uses efa-only, which PCS's guide does not, and with which a launch is reported to have failed.
func (c Capabilities) EFALayout() []Slot {
	if c.MaxEFAs == 0 || len(c.Cards) == 0 {
		return nil
	}
	layout, left := []Slot{{Type: InterfacePlain}}, c.MaxEFAs
	primaryIsEFA := c.CardTakes(0, InterfaceEFA)
	if primaryIsEFA {
		layout[0].Type = InterfaceEFA
		left--
	}
	for card := 1; card < len(c.Cards) && left > 0; card++ {
		if !c.CardTakes(card, InterfaceEFA) {
			continue
		}
		// AWS's templates use device 1, but for a card that holds one interface and for p6-b300.
		slot := Slot{Card: card, Type: InterfaceEFA}
		if primaryIsEFA && c.Cards[card].MaxInterfaces > 1 {
			slot.Device = 1
		}
		layout = append(layout, slot)
		left--
	}
	return layout
}

var capabilitiesTable = sync.OnceValue(parseCapabilities)

// CapabilitiesOf finds an EC2 instance type in the built-in table.
func CapabilitiesOf(instanceType string) (Capabilities, bool) {
	row, found := capabilitiesTable()[instanceType]
	if !found {
		return Capabilities{}, false
	}
	return Capabilities{
		InstanceType: instanceType, Cards: slices.Repeat([]Card{{MaxInterfaces: mustCount(row[2])}}, mustCount(row[1])), MaxEFAs: mustCount(row[3]),
		UsageClasses: strings.Fields(row[4]), PlacementStrategies: strings.Fields(row[5]), ValidCores: countList(row[6]), ValidThreads: countList(row[7]),
	}, true
}

// parseCapabilities panics on a malformed table, which only a bad build can hold.
func parseCapabilities() map[string][]string {
	records, err := csv.NewReader(strings.NewReader(data.EC2Network)).ReadAll()
	if err != nil {
		panic(fmt.Sprintf("network table: %v", err))
	}
	rows := make(map[string][]string, len(records))
	for _, record := range records[1:] {
		rows[record[0]] = record
	}
	return rows
}

func mustCount(text string) int {
	count, err := strconv.Atoi(text)
	if err != nil {
		panic(fmt.Sprintf("network table: %v", err))
	}
	return count
}

// countList reads numbers, and ranges such as 4-96/2, which is 4 to 96 in steps of 2.
func countList(text string) (counts []int) {
	for _, item := range strings.Fields(text) {
		var first, last, step int
		if _, err := fmt.Sscanf(item, "%d-%d/%d", &first, &last, &step); err != nil {
			counts = append(counts, mustCount(item))
			continue
		}
		for count := first; count <= last; count += step {
			counts = append(counts, count)
		}
	}
	return counts
}
