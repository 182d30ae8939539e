package nodearray

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// caselessKeys lists the attributes whose values Azure reads in any letter case.
var caselessKeys = []string{keyExtends, keyMachineType, keyImageName, keySubnetID, keyRegion}

// changedOutside stands for a live value that may be a secret, or that cannot be written.
const changedOutside = "(changed outside Terraform)"

func containsFold(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
}

// agrees reports whether a live value is no reason to think that it differs from the written one.
func agrees(key string, written, live cctemplate.Value) bool {
	writtenSeconds, writesDuration := written.Seconds()
	liveSeconds, showsDuration := live.Seconds()
	switch {
	case writesDuration && showsDuration:
		return writtenSeconds == liveSeconds
	case !written.Literal() || !live.Literal() || live.Masked():
		return true
	case strings.EqualFold(key, keyInitialCount):
		return asCount(written).Same(asCount(live))
	case containsFold(caselessKeys, key):
		return slices.EqualFunc(written.Strings(), live.Strings(), strings.EqualFold)
	default:
		return written.Same(live) || isServerDefault(key, written) && isServerDefault(key, live)
	}
}

// asCount reads an InitialCount. The stock Slurm template gives a boolean, and whether the server keeps that is unconfirmed.
func asCount(value cctemplate.Value) cctemplate.Value {
	switch {
	case value.Is(true):
		return cctemplate.NumberOf(1)
	case value.Is(false), value.Empty():
		return cctemplate.NumberOf(0)
	default:
		return value
	}
}

// isServerDefault reports whether a value means the same as none, so that a record may add or omit it.
func isServerDefault(key string, value cctemplate.Value) bool {
	return value.Empty() || value.Same(serverDefaults[strings.ToLower(key)])
}

var serverDefaults = map[string]cctemplate.Value{
	strings.ToLower(keyInterruptible): cctemplate.BoolOf(false),
	strings.ToLower(keyMaxPrice):      cctemplate.NumberOf(NoPriceCap),
	strings.ToLower(keyInitialCount):  cctemplate.NumberOf(0),
}

// Observe returns a Spec as the server now has it, and its section likewise. It
// reads only what the Spec writes, since a record does not tell own attributes
// from inherited ones, which can be secrets. Equivalent values keep their spelling.
func Observe(prior Spec, live Array) (Spec, string) {
	observed := prior
	observed.Attributes, observed.Configuration = nil, nil
	list := prior.settings()
	m, _ := live.mark()
	for i, written := range list {
		value := live.Record.Get(written.Key)
		if written.Key == keyExtends {
			value = cctemplate.ListOf(live.extends(prior.Extends))
		}
		if !agrees(written.Key, written.Value, value) && (!m.amends || !prior.canOmit(written, value)) {
			observed.absorb(written.Key, value)
			list[i].Value = value
			if cctemplate.CheckValue(value) != nil || isSecretName(written.Key) {
				list[i].Value = cctemplate.TextOf(changedOutside)
			}
		}
	}
	observed.Attributes = observeMap(prior.Attributes, "", live.Record)
	observed.Configuration = observeMap(prior.Configuration, cctemplate.ConfigurationPrefix, live.Record)
	// Only an imported array can hold what cannot be written, and its section is then empty.
	section, _ := cctemplate.RenderArray(prior.Name, list)
	return observed, section
}

func observeMap(prior map[string]string, prefix string, record cctemplate.Record) map[string]string {
	observed := make(map[string]string, len(prior))
	for key, text := range prior {
		switch live := record.Get(prefix + key); {
		case agrees(prefix+key, userValue(prefix+key, text), live):
			observed[key] = text
		case live.Kind != cctemplate.Undefined && isSecretName(key):
			observed[key] = changedOutside
		case live.Kind != cctemplate.Undefined:
			observed[key] = live.String()
		}
	}
	return observed
}

// absorb sets the field that a key stands for, and reports whether there is one.
func (s *Spec) absorb(key string, value cctemplate.Value) bool {
	if key == keyInitialCount {
		value = asCount(value)
	}
	var count *int64
	number, isNumber := value.Float()
	if isNumber {
		count = new(int64(number))
	}
	switch queue := s.queueKeys(); key {
	case keyExtends:
		s.Extends = value.Strings()
	case keyMachineType:
		s.MachineTypes = value.Strings()
	case keyImageName:
		s.ImageName = value.String()
	case keySubnetID:
		s.SubnetID = value.String()
	case keyInterruptible:
		s.Interruptible = value.Is(true)
	case keyMaxPrice:
		s.MaxPrice = number
		if !isNumber {
			s.MaxPrice = NoPriceCap
		}
	case keyMaxCount:
		s.MaxCount = count
	case keyMaxCoreCount:
		s.MaxCoreCount = count
	case keyInitialCount:
		s.InitialCount = int64(number)
	case keyScaleSetSize:
		s.MaxScaleSetSize = count
	case queue.partition:
		s.Partition = cmp.Or(value.String(), s.Name)
	case queue.tightlyCoupled:
		// The autoscaler takes a missing slurm.hpc for true, and released states hold it so.
		s.TightlyCoupled = value.Is(true) || s.Scheduler == Slurm && value.Empty()
	default:
		return false
	}
	return true
}
