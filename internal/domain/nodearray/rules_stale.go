package nodearray

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var templateStale = rule.Register(rule.Rule{
	ID: "template-stale", Severity: rule.Error, Area: area, Inputs: WriteInputs,
	FiresWhen: "Importing `cluster_template` would create or change another nodearray: a literal or `$Parameter` attribute " +
		"differs from the live one, or an expression uses a parameter that the write changes. " +
		"Status shows no nodes, cluster attributes or cluster-init, and expressions are not evaluated, " +
		"so changes to those go unseen. It also fires if the read after a write finds another array changed.",
})

// Rehearse says in a plan what the import would do to other arrays, or why the
// parameters forbid it. It needs the template and all of Facts.Live.
func Rehearse(f Facts) ([]rule.Finding, error) {
	if _, err := f.Live.Parameters.overlay(f.Template.Template(), f.TemplateParameters, f.Live.Secrets); err != nil {
		return nil, err
	}
	if _, taken := f.rivalSection(); taken {
		return nil, nil // nodearray-name reports that
	}
	draft, err := NewDraft(f.Template, Definition{Spec: f.Spec}, f.TemplateParameters, *f.Live)
	if err != nil {
		return nil, err
	}
	return draft.Stale(), nil
}

// Stale reports what the import would do to other arrays.
func (d *Draft) Stale() []rule.Finding {
	var lines []string
	for _, name := range d.Cluster.ArrayNames() {
		live, exists := d.before.Array(name)
		switch {
		case strings.EqualFold(name, d.name):
		case !exists:
			lines = append(lines, name+": is not in the cluster, and would be created")
		case !live.Retired():
			lines = slices.Concat(lines, d.differences(live, costlyKeys), d.changedExpressions(name))
		case d.enables(name):
			lines = append(lines, name+": was destroyed, and would be enabled again")
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []rule.Finding{
		templateStale.At(rule.Attr(argTemplate), "Writing nodearray %q would change other nodearrays", d.name).
			Because("A write imports the whole template, which no longer matches the cluster:\n%s\n\n"+
				"Give cluster_template the text that the cluster was last imported from, with any later edit made on the server. "+
				"To change other arrays, import the template with the CycleCloud CLI first.", bullets(lines)),
	}
}

func (d *Draft) enables(name string) bool {
	resolved, err := d.Cluster.Resolve(name)
	return err == nil && autoscales(resolved.Record)
}

// changedExpressions lists an array's attributes that the server works out from a parameter that changes.
func (d *Draft) changedExpressions(name string) []string {
	resolved, _ := d.Cluster.Resolve(name) // differences reports the error
	var lines []string
	for _, attribute := range resolved.Record.Sorted() {
		if parameter, found := find(d.changed, attribute.Value.Mentions); found {
			lines = append(lines, fmt.Sprintf("%s: %s depends on %s, which template_parameters changes", name, attribute.Key, parameter))
		}
	}
	return lines
}

// costlyKeys lists the attributes whose loss changes what an array runs on or costs. A record also
// holds what the server adds, so other attributes that the template lacks prove nothing.
var costlyKeys = []string{
	keyMachineType, keyInterruptible, keyMaxPrice, keyMaxCount, keyMaxCoreCount, keySubnetID, keyZone, keySlurmPartition,
}

// differences compares what the import gives an array with its record. Each of
// the keys in unset must be missing from the record unless the template has it.
func (d *Draft) differences(live Array, unset []string) []string {
	resolved, err := d.Cluster.Resolve(live.Name)
	if err != nil {
		return []string{fmt.Sprintf("%s: %v", live.Name, err)}
	}
	if resolved.Partial {
		return nil
	}
	expected := substitute(resolved.Record, d.Parameters, d.declared)
	for _, key := range unset {
		if _, isSet := expected[strings.ToLower(key)]; !isSet {
			expected.Set(key, cctemplate.Value{})
		}
	}
	isOther := !strings.EqualFold(live.Name, d.name)
	var lines []string
	for _, attribute := range expected.Sorted() {
		key, value := attribute.Key, live.Record.Get(attribute.Key)
		var parameter string
		if source := resolved.Record.Get(key); source.Kind == cctemplate.Reference {
			parameter = strings.ToLower(source.Text)
		}
		excluded := d.declared[parameter].Conditional && value.Empty() && (!isOther || !containsFold(d.changed, parameter))
		inheritedMark := isOther && key == keyMark
		if !excluded && !inheritedMark && !agrees(key, attribute.Value, value) {
			lines = append(lines, live.Name+": "+d.describe(key, parameter, attribute.Value, value))
		}
	}
	return lines
}

// describe shows values only of attributes that are known to hold no secret.
func (d *Draft) describe(key, parameter string, written, live cctemplate.Value) string {
	label := key
	if parameter != "" {
		label += " ($" + cmp.Or(d.Parameters[parameter].Name, d.declared[parameter].Name) + ")"
	}
	harmless := containsFold(slices.Concat(costlyKeys, caselessKeys, []string{keyInitialCount, keyScaleSetSize}), key) ||
		written.Kind == cctemplate.Bool && live.Kind == cctemplate.Bool
	if !harmless || d.Parameters[parameter].Secret() {
		return label + " differs"
	}
	return fmt.Sprintf("%s is %s on the server and %s in the template", label, cmp.Or(live.String(), "unset"), cmp.Or(written.String(), "unset"))
}
