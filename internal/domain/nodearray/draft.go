package nodearray

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var templateStale = rule.Register(rule.Rule{
	ID: "template-stale", Severity: rule.Error, Area: area,
	FiresWhen: "Importing `cluster_template` would create or change another nodearray: a literal or `$Parameter` attribute " +
		"differs from the live one. Status shows no nodes, cluster attributes or cluster-init, and expressions are not evaluated, " +
		"so changes to those go unseen. It also fires if the read after a write finds another array changed.",
})

// Snapshot is what an import rests on, read at one time.
type Snapshot struct {
	Status     *Status
	Parameters Parameters
	// Secrets are the user's values for parameters that the server masks.
	Secrets map[string]string
}

// Draft is an import that is ready to send.
type Draft struct {
	Cluster    *cctemplate.Cluster
	Parameters Parameters

	name     string
	before   *Status
	declared map[string]cctemplate.Parameter
}

// NewDraft puts a definition into a template. The provider's other arrays go in
// too, with their live values: they may have replaced a section of the template,
// and the only reports that an import keeps an omitted array are old.
func NewDraft(template *cctemplate.Cluster, definition Definition, chosen map[string]string, live Snapshot) (*Draft, error) {
	parameters, err := live.Parameters.overlay(template.Template(), chosen, live.Secrets)
	if err != nil {
		return nil, err
	}
	text, err := definition.text()
	if err != nil {
		return nil, err
	}
	cluster, err := template.With(text)
	if err != nil {
		return nil, err
	}
	for _, array := range live.Status.Arrays {
		if !strings.EqualFold(array.Name, definition.Name) {
			cluster = carry(cluster, array)
		}
	}
	return &Draft{
		Cluster: cluster, Parameters: parameters,
		name: definition.Name, before: live.Status, declared: template.Template().Parameters(),
	}, nil
}

// Rehearse says in a plan what the import would do to other arrays, or why the
// parameters forbid it. It needs the template and all of Facts.Live.
func Rehearse(f Facts) ([]rule.Finding, error) {
	if _, err := f.Live.Parameters.overlay(f.Template.Template(), f.TemplateParameters, f.Live.Secrets); err != nil {
		return nil, err
	}
	if _, taken := f.Template.Node(f.Spec.Name); taken && f.Prior == nil {
		return nil, nil // nodearray-name reports that
	}
	draft, err := NewDraft(f.Template, Definition{Spec: f.Spec}, f.TemplateParameters, *f.Live)
	if err != nil {
		return nil, err
	}
	return draft.Stale(), nil
}

// carry adds an array if it can be rebuilt exactly. If not, the read-back shows whether it survived.
func carry(cluster *cctemplate.Cluster, array Array) *cctemplate.Cluster {
	text, ok := array.carriedText()
	if !ok {
		return cluster
	}
	with, err := cluster.With(text)
	if err != nil {
		return cluster
	}
	if _, err := with.Resolve(array.Name); err != nil {
		return cluster
	}
	return with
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
			lines = append(lines, d.differences(live, costly)...)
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

// costly lists the attributes whose loss changes what an array runs on or costs. A record also
// holds what the server adds, so other attributes that the template lacks prove nothing.
var costly = []string{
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
	var lines []string
	for _, attribute := range expected.Sorted() {
		key, value := attribute.Key, live.Record.Get(attribute.Key)
		var parameter string
		if source := resolved.Record.Get(key); source.Kind == cctemplate.Reference {
			parameter = strings.ToLower(source.Text)
		}
		excluded := d.declared[parameter].Conditional && value.Empty()
		inheritedMark := key == keyMark && !strings.EqualFold(live.Name, d.name)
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
		label += " ($" + firstOf(d.Parameters[parameter].Name, d.declared[parameter].Name) + ")"
	}
	harmless := hasKey(slices.Concat(costly, caseless, []string{keyInitialCount, keyScaleSetSize}), key) ||
		written.Kind == cctemplate.Bool && live.Kind == cctemplate.Bool
	if !harmless || d.Parameters[parameter].Secret() {
		return label + " differs"
	}
	return fmt.Sprintf("%s is %s on the server and %s in the template", label, firstOf(live.String(), "unset"), firstOf(written.String(), "unset"))
}

// ErrNotHeld says that an import went through, but the array differs from it.
var ErrNotHeld = errors.New("the server does not hold what was imported")

// Verify checks that the server holds the array as written, and has dropped what is no longer written.
func (d *Draft) Verify(after *Status) error {
	live, exists := after.Array(d.name)
	if !exists {
		return fmt.Errorf("the cluster does not list nodearray %q after the import", d.name)
	}
	earlier, _ := d.before.Array(d.name)
	formerly, _ := earlier.mark()
	if lines := d.differences(live, formerly.keys); len(lines) > 0 {
		return fmt.Errorf("%w; an edit made there may take precedence:\n%s", ErrNotHeld, bullets(lines))
	}
	return nil
}

// Collateral reports what the import did to other arrays.
func (d *Draft) Collateral(after *Status) []rule.Finding {
	var lines []string
	for _, before := range d.before.Arrays {
		now, exists := after.Array(before.Name)
		switch {
		case strings.EqualFold(before.Name, d.name) || before.Retired():
		case !exists:
			lines = append(lines, before.Name+": is gone")
		default:
			if keys := changedKeys(before.Record, now.Record); len(keys) > 0 {
				lines = append(lines, before.Name+": "+strings.Join(keys, ", "))
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []rule.Finding{
		templateStale.At(rule.Attr(argTemplate), "Other nodearrays changed while nodearray %q was written", d.name).
			Because("The import went through, and these differ from a moment before:\n%s\n\n"+
				"Either cluster_template is stale where that cannot be seen beforehand, or someone else wrote at the same time. "+
				"Running nodes are untouched. Import the right template with the CycleCloud CLI, and give the same text to cluster_template.",
				bullets(lines)),
	}
}

// bookkeeping lists what the server itself changes in a record, by the key's first part.
var bookkeeping = []string{"State", "TargetState", "Status", "StatusMessage", "ActivePhases", "PhaseMap", "LastUpdated", "SessionUpTime"}

func changedKeys(before, after cctemplate.Record) []string {
	both := maps.Clone(before)
	maps.Copy(both, after)
	var keys []string
	for _, attribute := range both.Sorted() {
		first, _, _ := strings.Cut(attribute.Key, ".")
		ignored := strings.HasPrefix(first, "_") || hasKey(bookkeeping, first) || strings.EqualFold(attribute.Key, keyMark)
		if !ignored && !agrees(attribute.Key, before.Get(attribute.Key), after.Get(attribute.Key)) {
			keys = append(keys, attribute.Key)
		}
	}
	return keys
}

func bullets(lines []string) string {
	const most = 12
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return "- " + strings.Join(lines, "\n- ")
}
