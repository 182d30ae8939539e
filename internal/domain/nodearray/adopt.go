package nodearray

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Adopt describes a live array, for an import. One that the provider wrote comes
// back whole. Of any other it takes the keys that every write sets, inherited or not.
func Adopt(live Array) Spec {
	m, marked := live.mark()
	if !marked {
		m.scheduler, m.coupled = guessScheduler(live.Record), live.Record.Get(keyColocated).Is(true)
	}
	spec := Spec{
		Name: live.Name, Scheduler: m.scheduler, Extends: live.extends(m.extends), Partition: cmp.Or(m.partition, live.Name),
		TightlyCoupled: m.coupled, MaxPrice: NoPriceCap, Attributes: map[string]string{}, Configuration: map[string]string{},
		UnreadKeys: m.scheduler.goesByName() && slices.Contains(m.keys, cctemplate.ConfigurationPrefix+string(m.scheduler)+".slot_type"),
	}
	if !marked || m.amends {
		queue := spec.queueKeys()
		m.keys = append(m.keys,
			keyMachineType, keyImageName, keySubnetID, keyInterruptible, keyMaxPrice, keyMaxCount,
			keyMaxCoreCount, keyInitialCount, keyScaleSetSize, queue.partition, queue.tightlyCoupled,
			keyAutoscale, queue.autoscale, keySlurmDefault,
		)
	}
	implied := spec.queueSettings()
	for _, key := range m.keys {
		value := live.Record.Get(key)
		if key == "" || spec.absorb(key, value) || value.Kind == cctemplate.Undefined {
			continue
		}
		if i := implied.index(key); i >= 0 && implied[i].Value.Same(value) {
			continue
		}
		if name, isConfiguration := strings.CutPrefix(key, cctemplate.ConfigurationPrefix); isConfiguration {
			spec.Configuration[name] = value.String()
		} else {
			spec.Attributes[key] = value.String()
		}
	}
	if !spec.Interruptible {
		spec.MaxPrice = NoPriceCap
	}
	return spec
}

// amends reports whether a write keeps the template's section of a live array, and sets only some keys in it.
// Earlier releases replaced the section of an imported array, and one that they wrote stays that way.
func amends(template *cctemplate.Cluster, live Array) bool {
	m, marked := live.mark()
	return hasArraySection(template, live.Name) && (!marked || m.amends)
}

func hasArraySection(template *cctemplate.Cluster, name string) bool {
	section, exists := template.Node(name)
	return exists && section.Kind == "nodearray"
}

// amendments drops the settings that both the template's section and the server have already.
func (s Spec) amendments(list settings, template rendering, live Array) settings {
	m, _ := live.mark()
	section, _ := template.cluster.Node(s.Name)
	stock, _ := template.node(s.Name)
	return slices.DeleteFunc(list, func(setting cctemplate.Attribute) bool {
		if setting.Key == keyExtends {
			return agrees(keyExtends, setting.Value, section.Get(keyExtends))
		}
		holds := func(value cctemplate.Value) bool {
			return agrees(setting.Key, setting.Value, value) || s.canOmit(setting, value)
		}
		now := live.Record.Get(setting.Key)
		return !containsFold(m.keys, setting.Key) && !now.Masked() && holds(now) && holds(stock.values.Get(setting.Key))
	})
}

// canOmit reports whether a queue key is missing, and its absence means what the setting says.
// An adopted array, such as one of login nodes, then gains no key that its owner did not ask for.
func (s Spec) canOmit(setting cctemplate.Attribute, present cctemplate.Value) bool {
	if !present.Empty() {
		return false
	}
	switch setting.Key {
	case keyAutoscale, keySlurmAutoscale:
		return setting.Value.Is(true)
	case keySlurmDefault:
		return setting.Value.Is(false)
	case keySlurmHPC:
		return !autoscales(s.record())
	case s.queueKeys().partition:
		return s.Partition == s.Name
	default:
		return false
	}
}

// guessScheduler goes by the configuration's keys. Of the stock templates, only LSF's has none.
func guessScheduler(record cctemplate.Record) Scheduler {
	for _, scheduler := range Schedulers {
		for key := range record {
			if strings.HasPrefix(key, strings.ToLower(cctemplate.ConfigurationPrefix)+string(scheduler)+".") {
				return scheduler
			}
		}
	}
	return LSF
}
