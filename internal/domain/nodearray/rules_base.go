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
		"array does not inherit the scheduler's `execute` cluster-init, when an inherited `ImageId` overrides `image_name`, " +
		"when it inherits an `InitialCoreCount`, and when the first write after an import drops part of the array's old section.",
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
	if cores, _ := record.Get(keyInitialCoreCount).Float(); cores > 0 && f.Spec.record().Get(keyInitialCoreCount).Empty() {
		report.Add(nodearrayBase.At(rule.Attr(argExtends), "Nodearray %q inherits InitialCoreCount = %.0f", f.Spec.Name, cores).As(rule.Warning).
			Because("That can start VMs that no job asked for. Set InitialCoreCount in attributes, to 0 or to the number that you want."))
	}
	// An array that the scheduler never starts, such as one of login nodes, need not run jobs.
	if !f.Unknown.Any(argScheduler, argConfiguration) && autoscales(record) {
		checkRole(f, clusterInit, report)
	}
}

// checkDropped says what an imported array loses when the provider first replaces its section of the template.
func checkDropped(f Facts, record cctemplate.Record, clusterInit []string, report *rule.Report) {
	live, exists := f.live()
	if f.Prior == nil || f.Unchanged || !exists || live.Owner() != "" || f.Unknown.Any(argAttributes, argConfiguration, argImageName, argSubnetID) {
		return
	}
	old, err := f.Template.Resolve(f.Spec.Name)
	if err != nil {
		return // the template has no such section
	}
	var dropped []string
	for _, spec := range old.ClusterInit {
		if !slices.Contains(clusterInit, spec) {
			dropped = append(dropped, "[[[cluster-init "+spec+"]]]")
		}
	}
	section, _ := f.Template.Node(f.Spec.Name)
	for _, child := range section.Children {
		if child.Kind != "configuration" && child.Kind != "cluster-init" {
			dropped = append(dropped, "[[["+child.Kind+" "+child.Name+"]]]")
		}
	}
	for _, attribute := range old.Record.Sorted() {
		if _, kept := record[strings.ToLower(attribute.Key)]; !kept && !isServerDefault(attribute.Key, live.Record.Get(attribute.Key)) {
			dropped = append(dropped, attribute.Key)
		}
	}
	if len(dropped) > 0 {
		report.Add(nodearrayBase.At(rule.Attr(argExtends), "Writing imported nodearray %q drops part of its definition", f.Spec.Name).As(rule.Warning).
			Because("template_section replaces the section at line %d of the template, and new nodes would lack:\n%s\n\n"+
				"Move what they need into a section with Abstract = true, and name that in extends.", section.Line, bullets(dropped)))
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
		if scheduler, found := executeSpecOf(resolved.ClusterInit); found && !strings.EqualFold(name, f.Spec.Name) {
			report.Add(nodearrayBase.At(rule.Attr(argExtends), "The nodes of nodearray %q would not join the scheduler", f.Spec.Name).As(rule.Warning).
				Because("It does not inherit the cluster-init %s:execute. Add %q, which has it, to extends.", scheduler, name))
			return
		}
	}
}
