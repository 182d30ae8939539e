package parallelcluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// MaxResources is how many compute resources ParallelCluster allows a cluster, and so also how many queues.
const MaxResources = 50

// Queue is what a queue should have. All else that it has stays.
type Queue struct {
	// CopyFrom names the queue whose networking, image and so on a new queue takes. Empty is for the best match.
	CopyFrom  string
	Settings  map[string]string
	Resources map[string]Resource
}

// Resource is a compute resource. A nil number is left as it is.
type Resource struct {
	InstanceTypes []string
	MinCount      *int
	MaxCount      int
	// Priority is the Slurm weight of its nodes.
	Priority *int
}

// What a new queue or compute resource does not take from the one that it copies: what is its own, what scatters jobs,
// and reservations, whose size its counts would exceed.
var (
	notCopiedFromQueue    = []string{"Name", "ComputeResources", customSettings, "JobExclusiveAllocation", "CapacityReservationTarget"}
	notCopiedFromSettings = []string{"Default", "MaxTime", "DefaultTime", "LLN", "OverSubscribe", "Exclusive"}
	notCopiedFromResource = []string{
		"Name", "InstanceType", "Instances", "MinCount", "MaxCount", "StaticNodePriority", "DynamicNodePriority", "CapacityReservationTarget",
	}
)

func named(entries []*value, name string) *value {
	i := slices.IndexFunc(entries, func(entry *value) bool { return entry.get("Name").text() == name })
	if i < 0 {
		return nil
	}
	return entries[i]
}

func resourcesOf(queue *value) []*value { return queue.get("ComputeResources").items() }

func allResources(d *document) []*value {
	var resources []*value
	for _, queue := range queuesOf(d) {
		resources = append(resources, resourcesOf(queue)...)
	}
	return resources
}

func typesOf(resource *value) []string {
	var types []string
	for _, holder := range append([]*value{resource}, resource.get("Instances").items()...) {
		if instanceType := holder.get("InstanceType").text(); instanceType != "" {
			types = append(types, instanceType)
		}
	}
	return types
}

// withType returns a queue's first compute resource that has one of the types, or nil.
func withType(queue *value, types []string) *value {
	for _, resource := range resourcesOf(queue) {
		if slices.ContainsFunc(typesOf(resource), func(name string) bool { return slices.Contains(types, name) }) {
			return resource
		}
	}
	return nil
}

// queueEditor makes one queue as it should be. Each edit parses the text again, so it finds the queue anew.
type queueEditor struct {
	*document
	Queue
	name    string
	version Version
}

func (r Request) setQueues(d *document) error {
	originals, had := queuesOf(d), len(allResources(d))
	for _, name := range slices.Sorted(maps.Keys(r.Queues)) {
		if err := (queueEditor{d, r.Queues[name], name, r.Version}).apply(originals); err != nil {
			return fmt.Errorf("queue %q: %w", name, err)
		}
		if len(allResources(d)) > max(MaxResources, had) {
			return fmt.Errorf("with queue %q the cluster has more than the %d compute resources that ParallelCluster allows", name, MaxResources)
		}
	}
	return nil
}

func (e queueEditor) queue() *value { return named(queuesOf(e.document), e.name) }

func (e queueEditor) resource(name string) *value { return named(resourcesOf(e.queue()), name) }

func (e queueEditor) apply(originals []*value) error {
	if e.queue() == nil {
		if err := e.create(originals); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Resources)) {
		if err := e.setResource(name); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Settings)) {
		spelt := cmp.Or(lastNamed(e.queue().get(customSettings).items(), name).name(), name)
		if err := e.set(e.queue(), []string{customSettings, spelt}, e.Settings[name]); err != nil {
			return err
		}
	}
	return nil
}

func (e queueEditor) create(originals []*value) error {
	if len(e.Resources) == 0 {
		return errors.New("the configuration has no such queue, and a new one needs compute_resources")
	}
	model, err := e.model(originals)
	if err != nil {
		return err
	}
	queue := e.mapping("Name", e.name)
	queue.Content = append(queue.Content, copyEntries(model, notCopiedFromQueue)...)
	if settings := copyEntries(model.get(customSettings), notCopiedFromSettings); len(settings) > 0 {
		queue.Content = append(queue.Content, e.node(customSettings), &yaml.Node{Kind: yaml.MappingNode, Content: settings})
	}
	resources := &yaml.Node{Kind: yaml.SequenceNode}
	for _, name := range slices.Sorted(maps.Keys(e.Resources)) {
		resources.Content = append(resources.Content, e.newResource(model, name))
	}
	queue.Content = append(queue.Content, e.node("ComputeResources"), resources)
	return e.appendEntry(e.root.get("Scheduling", "SlurmQueues"), queue)
}

// model is the queue to copy: the named one, else the first with one of the new queue's types, else the first.
// A Capacity Block's queue is never copied, since its nodes are static and paid for.
func (e queueEditor) model(originals []*value) (*value, error) {
	usable := slices.DeleteFunc(slices.Clone(originals), isOnBlock)
	if e.CopyFrom != "" {
		if model := named(usable, e.CopyFrom); model != nil {
			return model, nil
		}
		return nil, fmt.Errorf("copy_from is %q, and the configuration has no such queue that is not on a Capacity Block", e.CopyFrom)
	}
	if len(usable) == 0 {
		return nil, errors.New("a new queue copies its networking from another, and the configuration has none that is not on a Capacity Block")
	}
	var types []string
	for _, resource := range e.Resources {
		types = append(types, resource.InstanceTypes...)
	}
	return usable[max(0, slices.IndexFunc(usable, func(queue *value) bool { return withType(queue, types) != nil }))], nil
}

func (e queueEditor) newResource(model *value, name string) *yaml.Node {
	types := e.Resources[name].InstanceTypes
	resource := e.mapping("Name", name)
	// Several subnets and an allocation strategy work only with the list.
	if len(types) > 1 || len(model.get("Networking", "SubnetIds").items()) > 1 || model.get("AllocationStrategy") != nil {
		instances := &yaml.Node{Kind: yaml.SequenceNode}
		for _, instanceType := range types {
			instances.Content = append(instances.Content, e.mapping("InstanceType", instanceType))
		}
		resource.Content = append(resource.Content, e.node("Instances"), instances)
	} else {
		resource.Content = append(resource.Content, e.node("InstanceType"), e.node(types[0]))
	}
	resource.Content = append(resource.Content, e.node("MaxCount"), e.node(strconv.Itoa(e.Resources[name].MaxCount)))
	const threads = "DisableSimultaneousMultithreading"
	if twin := withType(model, types); twin != nil {
		resource.Content = append(resource.Content, copyEntries(twin, notCopiedFromResource)...)
	} else if others := resourcesOf(model); len(others) > 0 && others[0].get(threads) != nil {
		// The rest may not suit another type, but jobs' CPU counts must mean the same on all.
		resource.Content = append(resource.Content, e.node(threads), others[0].get(threads).copied())
	}
	return resource
}

func (e queueEditor) setResource(name string) error {
	if e.resource(name) == nil {
		if err := e.appendEntry(e.queue().get("ComputeResources"), e.newResource(e.queue(), name)); err != nil {
			return err
		}
	}
	if err := e.setTypes(name); err != nil {
		return err
	}
	wanted := e.Resources[name]
	numbers := map[string]*int{"MaxCount": &wanted.MaxCount, "MinCount": wanted.MinCount}
	least, _ := e.resource(name).get("MinCount").number(0)
	if wanted.MinCount != nil {
		least = *wanted.MinCount
	}
	switch {
	case least > wanted.MaxCount:
		return fmt.Errorf("%q would have MinCount %d and MaxCount %d: lower min_count, or raise max_count", name, least, wanted.MaxCount)
	case wanted.Priority != nil && e.version < sinceJobLevelScaling:
		if err := e.set(e.resource(name), []string{customSettings, "Weight"}, strconv.Itoa(*wanted.Priority)); err != nil {
			return err
		}
	case least == wanted.MaxCount:
		numbers["StaticNodePriority"] = wanted.Priority
	default:
		numbers["DynamicNodePriority"] = wanted.Priority
	}
	defaults := map[string]int{"MaxCount": defaultMaxCount, "StaticNodePriority": defaultStaticPriority, "DynamicNodePriority": defaultDynamicPriority}
	for _, key := range slices.Sorted(maps.Keys(numbers)) {
		if err := e.setNumber(e.resource(name), []string{key}, numbers[key], defaults[key]); err != nil {
			return err
		}
	}
	return nil
}

func (e queueEditor) setTypes(name string) error {
	resource, wanted := e.resource(name), e.Resources[name].InstanceTypes
	has := typesOf(resource)
	if resource.get("Instances") == nil && len(wanted) == 1 {
		return e.set(resource, []string{"InstanceType"}, wanted[0])
	}
	if resource.get("Instances") == nil || slices.ContainsFunc(has, func(old string) bool { return !slices.Contains(wanted, old) }) {
		return fmt.Errorf("line %d: %q has %q, and types are only added to a list of Instances: edit it there, or use another name",
			resource.line(), name, has)
	}
	for _, instanceType := range wanted {
		if slices.Contains(has, instanceType) {
			continue
		}
		if err := e.appendEntry(e.resource(name).get("Instances"), e.mapping("InstanceType", instanceType)); err != nil {
			return err
		}
	}
	return nil
}
