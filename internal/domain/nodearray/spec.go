// Package nodearray describes a CycleCloud nodearray, turns it into a template
// section, reads it back from the server's record, and holds its rules.
package nodearray

import (
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// NoPriceCap is the maximum price at which Azure never evicts on price.
const NoPriceCap = -1

// The attributes that arguments stand for.
const (
	keyExtends       = "Extends"
	keyMachineType   = "MachineType"
	keyImageName     = "ImageName"
	keySubnetID      = "SubnetId"
	keyInterruptible = "Interruptible"
	keyMaxPrice      = "MaxPrice"
	keyMaxCount      = "MaxCount"
	keyMaxCoreCount  = "MaxCoreCount"
	keyInitialCount  = "InitialCount"
	keyScaleSetSize  = "Azure.MaxScaleSetSize"
)

// Other attributes that the rules read.
const (
	keyRegion           = "Region"
	keyZone             = "Zone"
	keyInitialCoreCount = "InitialCoreCount"
	keyTags             = "Tags"
	keyAdditionalSpecs  = "AdditionalClusterInitSpecs"
	keyAutoscale        = cctemplate.ConfigurationPrefix + "autoscale.enabled"
)

// Spec is a nodearray as its owner wants it. An empty text or a nil count is inherited.
type Spec struct {
	Name            string
	Scheduler       Scheduler
	Extends         []string
	MachineTypes    []string
	ImageName       string
	SubnetID        string
	Interruptible   bool
	MaxPrice        float64
	Partition       string
	TightlyCoupled  bool
	MaxCount        *int64
	MaxCoreCount    *int64
	InitialCount    int64
	MaxScaleSetSize *int64
	Attributes      map[string]string
	Configuration   map[string]string
	// UnreadKeys keeps the keys that earlier releases wrote for Grid Engine and OpenPBS, so that such an array plans no change.
	UnreadKeys bool
}

// Section is the array's text in a template.
func (s Spec) Section() (string, error) {
	return cctemplate.RenderArray(s.Name, s.settings())
}

// record holds the Spec's own attributes.
func (s Spec) record() cctemplate.Record {
	record := cctemplate.Record{}
	for _, attribute := range s.settings() {
		record.Set(attribute.Key, attribute.Value)
	}
	return record
}

// Label names the array in findings.
func (s Spec) Label() string { return `nodearray "` + s.Name + `"` }

// settings is an ordered list of attributes with distinct keys.
type settings []cctemplate.Attribute

// put sets a key, in its earlier place if it has one.
func (l *settings) put(key string, value cctemplate.Value) {
	if i := l.index(key); i >= 0 {
		(*l)[i].Value = value
		return
	}
	*l = append(*l, cctemplate.Attribute{Key: key, Value: value})
}

func (l *settings) index(key string) int {
	return slices.IndexFunc(*l, func(a cctemplate.Attribute) bool { return strings.EqualFold(a.Key, key) })
}

func (s Spec) settings() settings {
	var list settings
	if len(s.Extends) > 0 {
		list.put(keyExtends, cctemplate.ListOf(s.Extends))
	}
	list.put(keyMachineType, cctemplate.ListOf(s.MachineTypes))
	if s.ImageName != "" {
		list.put(keyImageName, cctemplate.TextOf(s.ImageName))
	}
	if s.SubnetID != "" {
		list.put(keySubnetID, cctemplate.TextOf(s.SubnetID))
	}
	list.put(keyInterruptible, cctemplate.BoolOf(s.Interruptible))
	if s.Interruptible {
		list.put(keyMaxPrice, cctemplate.NumberOf(s.MaxPrice))
	}
	// The tighter limit applies, so one that is given clears the other, which a base may set.
	if s.MaxCount != nil || s.MaxCoreCount != nil {
		list.put(keyMaxCount, countValue(s.MaxCount))
		list.put(keyMaxCoreCount, countValue(s.MaxCoreCount))
	}
	// Always written: an inherited count would start VMs that no plan showed.
	list.put(keyInitialCount, countValue(&s.InitialCount))
	if s.MaxScaleSetSize != nil {
		list.put(keyScaleSetSize, countValue(s.MaxScaleSetSize))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Attributes)) {
		list.put(key, userValue(key, s.Attributes[key]))
	}
	list = append(list, s.queueSettings()...)
	for _, key := range slices.Sorted(maps.Keys(s.Configuration)) {
		list.put(cctemplate.ConfigurationPrefix+key, cctemplate.Infer(s.Configuration[key]))
	}
	return list
}

func countValue(count *int64) cctemplate.Value {
	if count == nil {
		return cctemplate.Value{}
	}
	return cctemplate.NumberOf(float64(*count))
}

// userValue types an entry of `attributes`. Zone is the one documented list without an argument of its own.
func userValue(key, text string) cctemplate.Value {
	if strings.EqualFold(key, keyZone) {
		return cctemplate.ListOf(cctemplate.TextOf(text).Strings())
	}
	return cctemplate.Infer(text)
}
