package nodearray

import (
	"regexp"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var nodearrayName = rule.Register(rule.Rule{
	ID: "nodearray-name", Severity: rule.Error, Area: area, Inputs: []string{argName},
	FiresWhen: "The name is reserved, or a new array's name is already in the template or the cluster. It warns of a name that " +
		"makes bad host names, and when an idle array that the provider wrote earlier is taken over.",
	Source: "https://learn.microsoft.com/azure/cyclecloud/how-to/add-node-array",
})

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

// rivalSection finds the section that a new array would overwrite. One that the provider
// has replaced on the server before, after an import, is no longer in force.
func (f Facts) rivalSection() (*cctemplate.Section, bool) {
	if f.Template == nil || f.Prior != nil {
		return nil, false
	}
	section, exists := f.Template.Node(f.Spec.Name)
	live, _ := f.live()
	return section, exists && (section.Kind != "nodearray" || live.Owner() == "")
}

func nameTaken(f Facts) []rule.Finding {
	name, at := f.Spec.Name, rule.Attr(argName)
	const wayOut = "Choose another name, or import the array to manage it here."
	if section, exists := f.rivalSection(); exists {
		return []rule.Finding{nodearrayName.At(at, "The template already has a section named %q", name).
			Because("Line %d defines [[%s %s]], which the new array would overwrite. %s "+
				"If the cluster no longer has it, take the section out of the template.", section.Line, section.Kind, section.Name, wayOut)}
	}
	_, leaving := f.Planned[strings.ToLower(name)]
	live, exists := f.live()
	switch {
	case leaving || !exists || live.Retired():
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
