package nodearray

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var nodearrayBase = rule.Register(rule.Rule{
	ID: "nodearray-base", Severity: rule.Error, Area: area,
	Inputs: []string{argExtends, argTemplate, argTemplateParameters, argImageName, argSubnetID, argAttributes, argScheduler},
	FiresWhen: "`extends` names no section, or the array ends up without an image, a subnet or credentials. It warns when the " +
		"array does not inherit the scheduler's `execute` cluster-init or the site's own, when an inherited `ImageId` overrides `image_name`, " +
		"and when it inherits an `InitialCoreCount`.",
	Source: nodeSource,
})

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
				Because("The template's sections are %s.%s", cmp.Or(strings.Join(names, ", "), "none"), rule.DidYouMean(base, names)))
			sound = false
		}
	}
	return sound
}

func checkBase(f Facts, record cctemplate.Record, report *rule.Report) {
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
	if cores, _ := record.Get(keyInitialCoreCount).Float(); cores > 0 && f.Spec.record().Get(keyInitialCoreCount).Empty() {
		report.Add(nodearrayBase.At(rule.Attr(argExtends), "Nodearray %q inherits InitialCoreCount = %.0f", f.Spec.Name, cores).As(rule.Warning).
			Because("That can start VMs that no job asked for. Set InitialCoreCount in attributes, to 0 or to the number that you want."))
	}
	// An array that the scheduler never starts, such as one of login nodes, need not run jobs.
	if !f.Unknown.Any(argScheduler, argConfiguration) && autoscales(record) {
		checkRole(f, record, report)
	}
}

// executeSpecOf returns the scheduler whose stock `execute` spec is among a node's.
func executeSpecOf(record cctemplate.Record) (Scheduler, bool) {
	for _, scheduler := range Schedulers {
		if !record.Get(cctemplate.ClusterInitPrefix + string(scheduler) + ":execute").Empty() {
			return scheduler, true
		}
	}
	return "", false
}

// checkRole finds nodes that would boot and bill without joining the scheduler.
func checkRole(f Facts, record cctemplate.Record, report *rule.Report) {
	scheduler, found := executeSpecOf(record)
	switch {
	case found && scheduler != f.Spec.Scheduler:
		report.Add(nodearrayBase.At(rule.Attr(argScheduler), "Nodearray %q is for %s, but its base runs %s", f.Spec.Name, f.Spec.Scheduler, scheduler).
			As(rule.Warning).Because("It would get the wrong scheduler's queue keys. Set scheduler = %q.", scheduler))
		return
	case found:
		checkSiteSpecs(f, record, report)
		return
	case !f.Spec.record().Get(keyAdditionalSpecs).Empty():
		return
	}
	// Arrays come first, since an abstract base can lack the image and the site's cluster-init.
	for _, name := range slices.Concat(f.Template.ArrayNames(), f.Template.NodeNames()) {
		resolved, _ := f.Template.Resolve(name)
		if scheduler, found := executeSpecOf(resolved.Record); found && !strings.EqualFold(name, f.Spec.Name) {
			report.Add(nodearrayBase.At(rule.Attr(argExtends), "The nodes of nodearray %q would not join the scheduler", f.Spec.Name).As(rule.Warning).
				Because("It does not inherit the cluster-init %s:execute. Extend a section that has it, such as %q.", scheduler, name))
			return
		}
	}
}

// checkSiteSpecs finds an array that is built on bare bases, where the site gives its cluster-init to each array.
func checkSiteSpecs(f Facts, record cctemplate.Record, report *rule.Report) {
	arrays := f.Template.ArrayNames()
	hasOwn := len(record.Under(keyAdditionalSpecs+".")) > 0 || !record.Get(keyAdditionalSpecs).Empty()
	if hasOwn || f.amends() || slices.ContainsFunc(f.Spec.Extends, func(base string) bool { return containsFold(arrays, base) }) {
		return
	}
	var equipped []string
	for _, name := range arrays {
		resolved, _ := f.Template.Resolve(name)
		other := f.substitute(resolved.Record)
		_, runsJobs := executeSpecOf(other)
		hasMore := len(other.Under(keyAdditionalSpecs+".")) > 0 ||
			slices.ContainsFunc(other.Under(cctemplate.ClusterInitPrefix), func(spec cctemplate.Attribute) bool { return record.Get(spec.Key).Empty() })
		if runsJobs && hasMore && !strings.EqualFold(name, f.Spec.Name) {
			equipped = append(equipped, name)
		}
	}
	if len(equipped) > 0 {
		report.Add(nodearrayBase.At(rule.Attr(argExtends), "The nodes of nodearray %q would boot without the site's cluster-init", f.Spec.Name).As(rule.Warning).
			Because("The template gives further cluster-init to %s, and not to the sections that this array extends. "+
				"Extend the one whose nodes are most like these.", strings.Join(equipped, ", ")))
	}
}
