package nodearray

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var (
	nodearrayName = rule.Register(rule.Rule{
		ID: "nodearray-name", Severity: rule.Error, Area: area, Inputs: []string{argName},
		FiresWhen: "The name is reserved, or a new array's name is already in the template or the cluster. It warns of a name that " +
			"makes bad host names, and when an idle array that the provider wrote earlier is taken over.",
		Source: "https://learn.microsoft.com/azure/cyclecloud/how-to/add-node-array",
	})
	nodearrayBase = rule.Register(rule.Rule{
		ID: "nodearray-base", Severity: rule.Error, Area: area,
		Inputs: []string{argExtends, argTemplate, argTemplateParameters, argImageName, argSubnetID, argAttributes, argScheduler},
		FiresWhen: "`extends` names no section, or the array ends up without an image, a subnet or credentials. It warns when the " +
			"array does not inherit the scheduler's `execute` cluster-init, or when an inherited `ImageId` overrides `image_name`.",
		Source: nodeSource,
	})
	nodearrayPartition = rule.Register(rule.Rule{
		ID: "nodearray-partition", Severity: rule.Error, Area: area,
		Inputs: []string{argPartition, argMachineTypes, argConfiguration, argExtends, argScheduler},
		FiresWhen: "Slurm would silently disable the partition: a static array has several sizes, or shares its partition. " +
			"It warns when `partition` differs from the name under OpenPBS, which goes by the name.",
		Source: "https://github.com/Azure/cyclecloud-slurm, azure-slurm/slurmcc/partition.py",
	})
	nodearrayScaleSet = rule.Register(rule.Rule{
		ID: "nodearray-scale-set", Severity: rule.Warning, Area: area,
		Inputs:    []string{argTightlyCoupled, argMaxCount, argMaxCoreCount, argScaleSetSize, argMachineTypes, argExtends},
		FiresWhen: "A tightly coupled array can grow larger than its scale set, which bounds an InfiniBand fabric.",
		Source:    nodeSource,
	})
	nodearrayNodes = rule.Register(rule.Rule{
		ID: "nodearray-nodes", Severity: rule.Warning, Area: area,
		FiresWhen: "The plan destroys or replaces an array that has nodes, which ends their jobs, or changes its size, image, subnet, " +
			"priority or price while they run, which can make new nodes fail.",
		Source: "https://learn.microsoft.com/azure/cyclecloud/common-issues/scaleset-attributes",
	})
)

// fixedNameRule is nodearray-name for the cases that can never be right.
func fixedNameRule() *rule.Rule {
	fixed := *nodearrayName
	fixed.Fixed = true
	return &fixed
}

var hostNamePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

func checkName(f Facts, report *rule.Report) {
	// A host name has 63 characters, of which "-" and the node's number need some.
	const maxLength = 57
	name, at := f.Spec.Name, rule.Attr(argName)
	if f.Planned[strings.ToLower(name)] != nil {
		report.Add(fixedNameRule().At(at, "Two resources define nodearray %q", name).
			Because("A name is unique within a cluster, in any letter case. Rename one of them."))
		return
	}
	if f.Prior != nil {
		return
	}
	if taken := nameTaken(f); len(taken) > 0 {
		report.Add(taken...)
	} else if !hostNamePattern.MatchString(name) || len(name) > maxLength {
		report.Add(nodearrayName.At(at, "The name of nodearray %q makes bad host names", name).As(rule.Warning).
			Because("Nodes are called %s-1, %s-2 and so on, and the scheduler can use that as the host name. "+
				"Use at most %d lower-case letters, digits and hyphens.", name, name, maxLength))
	}
}

func nameTaken(f Facts) []rule.Finding {
	name, at := f.Spec.Name, rule.Attr(argName)
	const wayOut = "Choose another name, or import the array to manage it here."
	if f.Template != nil {
		if section, exists := f.Template.Node(name); exists {
			return []rule.Finding{nodearrayName.At(at, "The template already has a section named %q", name).
				Because("Line %d defines [[%s %s]], which the new array would overwrite. %s", section.Line, section.Kind, section.Name, wayOut)}
		}
	}
	if _, leaving := f.Planned[strings.ToLower(name)]; leaving || f.Live == nil {
		return nil
	}
	live, exists := f.Live.Status.Array(name)
	switch {
	case !exists || live.Retired():
		return nil
	case live.Owner() != "" && live.ActiveNodes() == 0:
		return []rule.Finding{nodearrayName.At(at, "Nodearray %q exists, and is taken over", name).As(rule.Warning).
			Because("This provider wrote it, and it has no nodes. That is expected after a destroy that could not remove it. " +
				"If another configuration still manages it, choose another name.")}
	default:
		return []rule.Finding{nodearrayName.At(at, "The cluster already has a nodearray named %q", name).
			Because("The new array would overwrite it. %s", wayOut)}
	}
}

// checkExtends reports whether every base exists.
func checkExtends(f Facts, report *rule.Report) bool {
	sound := true
	for i, base := range f.Spec.Extends {
		at := rule.Attr(argExtends).Index(i)
		if strings.EqualFold(base, f.Spec.Name) {
			report.Add(nodearrayBase.At(at, "Nodearray %q extends itself", f.Spec.Name).Because("Name another section of the template."))
			sound = false
		} else if _, exists := f.Template.Node(base); !exists {
			names := f.Template.NodeNames()
			report.Add(nodearrayBase.At(at, "Nodearray %q extends %q, which the template lacks", f.Spec.Name, base).
				Because("The template's sections are %s.%s", firstOf(strings.Join(names, ", "), "none"), rule.DidYouMean(base, names)))
			sound = false
		}
	}
	return sound
}

func checkBase(f Facts, record cctemplate.Record, clusterInit []string, report *rule.Report) {
	if f.Unknown.Any(argAttributes) {
		return
	}
	lacks := func(at, what, fix string) {
		report.Add(nodearrayBase.At(rule.Attr(at), "Nodearray %q has no %s", f.Spec.Name, what).
			Because("Neither its arguments, the sections that it extends nor [[node defaults]] give one, so no node could start. "+
				"Set %s, or extend a section that has it.", fix))
	}
	imageID := record.Get("ImageId")
	if !f.Unknown.Any(argImageName) && record.Get(keyImageName).Empty() && imageID.Empty() {
		lacks(argImageName, "image", argImageName)
	}
	if !f.Unknown.Any(argSubnetID) && record.Get(keySubnetID).Empty() {
		lacks(argSubnetID, "subnet", argSubnetID)
	}
	if record.Get("Credentials").Empty() {
		lacks(argExtends, "credentials", "Credentials in attributes")
	}
	if f.Spec.ImageName != "" && imageID.Literal() && !imageID.Empty() {
		report.Add(nodearrayBase.At(rule.Attr(argImageName), "ImageId overrides the image_name of nodearray %q", f.Spec.Name).As(rule.Warning).
			Because("The array has both, and ImageId wins. Remove one, or extend a section without ImageId."))
	}
	if !f.Unknown.Any(argScheduler) {
		checkRole(f, clusterInit, report)
	}
}

// executeSpecOf returns the scheduler whose stock `execute` spec is among a node's.
func executeSpecOf(clusterInit []string) (Scheduler, bool) {
	for _, spec := range clusterInit {
		parts := strings.Split(strings.TrimPrefix(strings.ToLower(spec), "cyclecloud/"), ":")
		if len(parts) > 1 && parts[1] == "execute" && slices.Contains(Schedulers, Scheduler(parts[0])) {
			return Scheduler(parts[0]), true
		}
	}
	return "", false
}

// checkRole finds nodes that would boot and bill without joining the scheduler.
func checkRole(f Facts, clusterInit []string, report *rule.Report) {
	if scheduler, found := executeSpecOf(clusterInit); found {
		if scheduler != f.Spec.Scheduler {
			report.Add(nodearrayBase.At(rule.Attr(argScheduler), "Nodearray %q is for %s, but its base runs %s", f.Spec.Name, f.Spec.Scheduler, scheduler).
				As(rule.Warning).Because("It would get the wrong scheduler's queue keys. Set scheduler = %q.", scheduler))
		}
		return
	}
	if !f.Spec.record().Get("AdditionalClusterInitSpecs").Empty() {
		return
	}
	for _, name := range f.Template.NodeNames() {
		resolved, _ := f.Template.Resolve(name)
		if scheduler, found := executeSpecOf(resolved.ClusterInit); found {
			report.Add(nodearrayBase.At(rule.Attr(argExtends), "The nodes of nodearray %q would not join the scheduler", f.Spec.Name).As(rule.Warning).
				Because("It does not inherit the cluster-init %s:execute. Add %q, which has it, to extends.", scheduler, name))
			return
		}
	}
}

func isDynamic(record cctemplate.Record) bool {
	const prefix = cctemplate.ConfigurationPrefix + "slurm.dynamic_"
	return !record.Get(prefix+"feature").Empty() || !record.Get(prefix+"config").Empty()
}

func checkPartition(f Facts, record cctemplate.Record, report *rule.Report) {
	const makeDynamic = `configuration = { "slurm.dynamic_feature" = "NAME" }`
	s := f.Spec
	if s.Scheduler == PBSPro && s.Partition != s.Name {
		report.Add(nodearrayPartition.At(rule.Attr(argPartition), "OpenPBS may ignore the partition of nodearray %q", s.Name).As(rule.Warning).
			Because("It is written as pbspro.slot_type, but the current autoscaler sets slot_type to the array's name. " +
				"Leave partition out, and choose the array by name."))
	}
	if s.Scheduler != Slurm || !autoscales(record) {
		return
	}
	if len(s.MachineTypes) > 1 && !isDynamic(record) {
		report.Add(nodearrayPartition.At(rule.Attr(argMachineTypes), "Static nodearray %q has %d VM sizes", s.Name, len(s.MachineTypes)).
			Because("Slurm's autoscaler makes one partition for each size, finds the name %q repeated, and disables it with only a log line. "+
				"Keep one size, or make it a dynamic partition with %s.", s.Partition, makeDynamic))
	}
	neighbours := f.neighbours()
	for _, name := range slices.Sorted(maps.Keys(neighbours)) {
		other := neighbours[name]
		partition := other.Get(keySlurmPartition)
		if partition.Literal() && firstOf(partition.String(), name) == s.Partition && (!isDynamic(record) || !isDynamic(other)) {
			report.Add(nodearrayPartition.At(rule.Attr(argPartition), "Nodearrays %q and %q share partition %q", s.Name, name, s.Partition).
				Because("Slurm's autoscaler disables a static partition whose name is repeated, with only a log line. "+
					"Choose another partition, or make both arrays dynamic with %s.", makeDynamic))
		}
	}
}

func checkScaleSet(f Facts, record cctemplate.Record, report *rule.Report) {
	const defaultSize = 40
	size := record.Get(keyScaleSetSize)
	if !f.Spec.TightlyCoupled || !size.Literal() {
		return
	}
	limit, given := size.Float()
	if !given {
		limit = defaultSize
	}
	nodes, bounded := record.Get(keyMaxCount).Float()
	if cores, given := record.Get(keyMaxCoreCount).Float(); given {
		vcpus := f.vcpuCounts(Market{})
		if len(vcpus) == 0 {
			return
		}
		if fit := float64(int(cores) / slices.Min(vcpus)); !bounded || fit < nodes {
			nodes, bounded = fit, true
		}
	}
	if bounded && nodes > limit {
		report.Add(nodearrayScaleSet.At(rule.Attr(argScaleSetSize), "Tightly coupled nodearray %q is larger than its scale set", f.Spec.Name).
			Because("It can grow to %.0f nodes, and a scale set holds %.0f. Nodes in different scale sets share no InfiniBand fabric. "+
				"Lower max_count, or raise max_scale_set_size as far as Azure allows for a placement group.", nodes, limit))
	}
}

func checkRunningNodes(f Facts, report *rule.Report) {
	if f.Prior == nil || f.Live == nil {
		return
	}
	live, _ := f.Live.Status.Array(f.Spec.Name)
	before, after := f.Prior.record(), f.Spec.record()
	for _, change := range [][2]string{
		{argMachineTypes, keyMachineType}, {argImageName, keyImageName}, {argSubnetID, keySubnetID},
		{argInterruptible, keyInterruptible}, {argMaxPrice, keyMaxPrice},
	} {
		argument, key := change[0], change[1]
		if live.ActiveNodes() > 0 && !f.Unknown.Any(argument) && !agrees(key, before.Get(key), after.Get(key)) {
			report.Add(nodearrayNodes.At(rule.Attr(argument), "Nodearray %q changes %s while it has %s", f.Spec.Name, argument, nodeCount(live)).
				Because(`Running nodes keep the old value. New ones can fail with "This node does not match existing scaleset attributes" ` +
					"until the old ones are gone. Let the array drain first, or add a second array."))
			return
		}
	}
}

// CheckDestroy says what destroying or replacing a live array ends.
func CheckDestroy(live Array) []rule.Finding {
	if live.ActiveNodes() == 0 {
		return nil
	}
	return []rule.Finding{nodearrayNodes.At(nil, "Destroying nodearray %q terminates its %s", live.Name, nodeCount(live)).
		Because("Their jobs end without warning. To let them finish, drain the queue first.")}
}

func nodeCount(live Array) string {
	if live.ActiveNodes() == 1 {
		return "1 node"
	}
	return fmt.Sprintf("%d nodes", live.ActiveNodes())
}
