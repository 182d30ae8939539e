package nodearray

import (
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	area       = "Azure CycleCloud"
	spotSource = "https://learn.microsoft.com/azure/virtual-machines/spot-vms"
	spotGuide  = "https://learn.microsoft.com/azure/cyclecloud/how-to/use-spot-instances"
	nodeSource = "https://learn.microsoft.com/azure/cyclecloud/cluster-references/node-nodearray-reference"
)

// The arguments that findings point at.
const (
	argName               = "name"
	argTemplate           = "cluster_template"
	argTemplateParameters = "template_parameters"
	argScheduler          = "scheduler"
	argExtends            = "extends"
	argMachineTypes       = "machine_types"
	argImageName          = "image_name"
	argSubnetID           = "subnet_id"
	argInterruptible      = "interruptible"
	argMaxPrice           = "max_price"
	argPartition          = "partition"
	argTightlyCoupled     = "tightly_coupled"
	argMaxCount           = "max_count"
	argMaxCoreCount       = "max_core_count"
	argScaleSetSize       = "max_scale_set_size"
	argAttributes         = "attributes"
	argConfiguration      = "configuration"
	argWorkload           = "workload"
	argInitialCount       = "initial_count"
)

// WriteInputs are the attributes whose change makes an update import the template.
var WriteInputs = []string{"template_section", argTemplate, "template_cluster", argTemplateParameters, argScheduler}

// Unknown is the set of arguments whose values are not wholly known yet.
type Unknown map[string]bool

// Any reports whether one of the arguments is unknown.
func (u Unknown) Any(arguments ...string) bool {
	return slices.ContainsFunc(arguments, func(argument string) bool { return u[argument] })
}

// Facts is all that the rules know about one array. Its Spec has passed Validate.
type Facts struct {
	Spec               Spec
	Workload           Workload
	TemplateParameters map[string]string
	Unknown            Unknown
	// Prior is nil for a new array.
	Prior *Spec
	// Template is nil while it is unknown, and for an imported array that has none.
	Template *cctemplate.Cluster
	// Previous is the template in state, if there is one.
	Previous *cctemplate.Cluster
	// Live is nil when the cluster was not read. Its Parameters are nil when they could not be.
	Live *Snapshot
	// Planned holds the cluster's arrays that this run has planned so far, by name
	// in lower case. A nil entry is an array on its way out.
	Planned map[string]*Spec
	// PlannedParameters holds the template_parameters of those arrays, by name.
	PlannedParameters map[string]map[string]string
	Hardware          hardware.Catalog
	// Market looks up a region in Azure. It is nil when the provider has no `azure`.
	Market func(region string) Market
	// Offline keeps the rules quiet about facts that only a server has.
	Offline bool
	// Unchanged says that nothing will be written, so there is no need to ask for `azure` again.
	Unchanged bool
}

// RulesNeedingTheCluster lists the rules that lack a fact when a cluster's parameters, or even its status, cannot be read.
func RulesNeedingTheCluster(hasStatus bool) []*rule.Rule {
	if hasStatus {
		return []*rule.Rule{templateStale}
	}
	return []*rule.Rule{templateStale, nodearrayName}
}

// Check runs every rule whose facts are known, apart from those of the whole template, which need a Draft.
func Check(f Facts) rule.Report {
	var report rule.Report
	if !f.Unknown.Any(argName) {
		checkName(f, &report)
	}
	if f.Template != nil {
		checkParameters(f, &report)
	}
	checkRivalParameters(f, &report)
	record, complete := f.effective(&report)
	if complete && !f.Unknown.Any(argName, argScheduler, argPartition, argConfiguration, argTightlyCoupled) {
		checkPartition(f, record, &report)
	}
	if complete && !f.Unknown.Any(argTightlyCoupled, argMaxCount, argMaxCoreCount, argScaleSetSize, argAttributes) {
		checkScaleSet(f, record, &report)
	}
	checkRunningNodes(f, &report)
	checkKeys(f, &report)
	if f.Unknown.Any(argInterruptible) {
		return report
	}
	if f.Spec.Interruptible {
		checkEvictionPolicy(f, &report)
		checkWorkload(f, &report)
	}
	checkMarket(f, record, complete, &report)
	return report
}

// effective returns the array's attributes, and whether the inherited ones are among them.
func (f Facts) effective(report *rule.Report) (cctemplate.Record, bool) {
	own := f.Spec.record()
	if f.Template == nil || f.Unknown.Any(argExtends) || !checkExtends(f, report) {
		return own, false
	}
	resolved, err := f.inherited()
	if err != nil {
		report.Add(SyntaxFinding(rule.Attr(argTemplate), f.Spec.Label(), err))
		return own, false
	}
	record := f.substitute(resolved.Record)
	maps.Copy(record, own)
	if !resolved.Partial {
		checkBase(f, record, report)
	}
	return record, !resolved.Partial
}

// inherited resolves what lies under the array's own settings: its bases, and for an adopted array its section too.
func (f Facts) inherited() (cctemplate.Resolved, error) {
	// The stand-in has a name of its own, so that a fault of the real name is reported once.
	name := "terraform-provider-hpc-probe"
	if f.amends() {
		name = f.Spec.Name
	}
	var list settings
	if len(f.Spec.Extends) > 0 {
		list.put(keyExtends, cctemplate.ListOf(f.Spec.Extends))
	}
	with, err := list.putInto(f.Template, name, f.amends())
	if err != nil {
		return cctemplate.Resolved{}, err
	}
	return with.Resolve(name)
}

// amends reports whether the array keeps its section of the template. Without the server, one in state is taken to.
func (f Facts) amends() bool {
	if f.Live == nil {
		return f.Prior != nil && hasArraySection(f.Template, f.Spec.Name)
	}
	live, _ := f.live()
	return (f.Prior != nil || live.Owner() != "") && amends(f.Template, live)
}

func (f Facts) substitute(record cctemplate.Record) cctemplate.Record {
	return substitute(record, f.parameters(), f.Template.Template().Parameters())
}

// parameters returns the values that an import would use, or nil if they are not known.
func (f Facts) parameters() Parameters {
	if f.Live == nil || f.Live.Parameters == nil || f.Unknown.Any(argTemplateParameters) {
		return nil
	}
	parameters, err := f.Live.Parameters.overlay(f.Template.Template(), f.TemplateParameters, f.Live.Secrets)
	if err != nil {
		return f.Live.Parameters
	}
	return parameters
}

// live returns the array as the server has it, if the cluster was read.
func (f Facts) live() (Array, bool) {
	if f.Live == nil {
		return Array{}, false
	}
	return f.Live.Status.Array(f.Spec.Name)
}

// afterImport returns a live array of the template with the values that the import gives it, so that a plan which mends it is clean.
func (f Facts) afterImport(array Array) Array {
	if f.Template == nil || f.Unchanged || array.Owner() != "" || !hasArraySection(f.Template, array.Name) {
		return array
	}
	resolved, _ := f.Template.Resolve(array.Name)
	array.Record = maps.Clone(array.Record)
	for key, attribute := range f.substitute(resolved.Record) {
		if attribute.Value.Literal() {
			array.Record[key] = attribute
		}
	}
	return array
}

// neighbours returns the cluster's other arrays that the scheduler uses, sorted by name:
// as planned in this run, else as live, else as in the template.
func (f Facts) neighbours() []Array {
	arrays := map[string]Array{}
	if f.Live != nil {
		for _, array := range f.Live.Status.Arrays {
			arrays[strings.ToLower(array.Name)] = f.afterImport(array)
		}
	} else if f.Template != nil {
		for _, name := range f.Template.ArrayNames() {
			if resolved, err := f.Template.Resolve(name); err == nil {
				arrays[strings.ToLower(name)] = Array{Name: name, Record: resolved.Record}
			}
		}
	}
	for key, spec := range f.Planned {
		delete(arrays, key)
		if spec != nil {
			record, _ := Facts{Spec: *spec, Prior: spec, Template: f.Template, Live: f.Live}.effective(&rule.Report{})
			arrays[key] = Array{Name: spec.Name, Record: record}
		}
	}
	delete(arrays, strings.ToLower(f.Spec.Name))
	maps.DeleteFunc(arrays, func(_ string, array Array) bool { return !autoscales(array.Record) })
	return slices.SortedFunc(maps.Values(arrays), func(a, b Array) int { return strings.Compare(a.Name, b.Name) })
}
