package nodearray

import (
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Adopt describes a live array, for an import. One that the provider wrote comes
// back whole. Of any other it takes the keys that every write sets, inherited or not.
func Adopt(live Array) Spec {
	m, marked := live.mark()
	if !marked {
		m.scheduler = guessScheduler(live.Record)
		queue := m.scheduler.keys()
		m.keys = []string{
			keyMachineType, keyImageName, keySubnetID, keyInterruptible, keyMaxPrice, keyMaxCount,
			keyMaxCoreCount, keyInitialCount, keyScaleSetSize, queue.partition, queue.tightlyCoupled,
			keyAutoscale, queue.autoscale, keySlurmDefault,
		}
	}
	spec := Spec{
		Name: live.Name, Scheduler: m.scheduler, Extends: live.extends(m.extends), Partition: live.Name, MaxPrice: NoPriceCap,
		Attributes: map[string]string{}, Configuration: map[string]string{},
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
