package nodearray

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var templateParameter = rule.Register(rule.Rule{
	ID: "template-parameter", Severity: rule.Error, Area: area,
	FiresWhen: "`template_parameters` names a parameter that the template does not use, or a password, which would be kept in state. " +
		"It warns when two arrays give one parameter different values.",
	Inputs: []string{argTemplateParameters, argTemplate},
})

func checkParameters(f Facts, report *rule.Report) {
	declared := f.Template.Template().Parameters()
	text := strings.ToLower(f.Template.Template().String())
	var names []string
	for _, key := range slices.Sorted(maps.Keys(declared)) {
		names = append(names, declared[key].Name)
	}
	for _, name := range slices.Sorted(maps.Keys(f.TemplateParameters)) {
		at := rule.Attr(argTemplateParameters).Key(name)
		parameter, isDeclared := declared[strings.ToLower(name)]
		isUsed := regexp.MustCompile(`\$(\{[^\n]*\b)?` + regexp.QuoteMeta(strings.ToLower(name)) + `\b`).MatchString(text)
		switch {
		case isPassword(parameter.Type):
			report.Add(templateParameter.At(at, "Parameter %s of nodearray %q is a password", name, f.Spec.Name).
				Because("Arguments of a resource are kept in state. Move it to the provider's cyclecloud.secret_parameters."))
		case !isDeclared && !isUsed:
			report.Add(templateParameter.At(at, "The template of nodearray %q has no parameter %s", f.Spec.Name, name).
				Because("It would have no effect.%s", rule.DidYouMean(name, names)))
		}
	}
}

// checkRivalParameters only warns, because the finding falls to whichever of the two arrays the CLI plans second.
func checkRivalParameters(f Facts, report *rule.Report) {
	for _, name := range slices.Sorted(maps.Keys(f.TemplateParameters)) {
		mine := cctemplate.Infer(f.TemplateParameters[name])
		for _, array := range slices.Sorted(maps.Keys(f.PlannedParameters)) {
			for rival, theirs := range f.PlannedParameters[array] {
				if array == f.Spec.Name || !strings.EqualFold(rival, name) || mine.Same(cctemplate.Infer(theirs)) {
					continue
				}
				report.Add(templateParameter.At(rule.Attr(argTemplateParameters).Key(name),
					"Nodearrays %q and %q give parameter %s different values", f.Spec.Name, array, name).As(rule.Warning).
					Because("A parameter belongs to the whole cluster, so each write undoes the other's and no plan is ever empty. Set it in one array only."))
			}
		}
	}
}
