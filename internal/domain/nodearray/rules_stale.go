package nodearray

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var templateStale = rule.Register(rule.Rule{
	ID: "template-stale", Severity: rule.Error, Area: area, Inputs: WriteInputs,
	FiresWhen: "The cluster's arrays, fixed nodes, cluster-init or volumes agree neither with `cluster_template` nor with the template in state, " +
		"so an import would undo a change made elsewhere. It only warns of an array, or an undocumented attribute, that only the server has. " +
		"It also fires if the read after a write finds a change that the plan did not name.",
})

var templateChanges = rule.Register(rule.Rule{
	ID: "template-changes", Severity: rule.Warning, Area: area, Inputs: WriteInputs,
	FiresWhen: "An edit or an upgrade of `cluster_template`, or a new value in `template_parameters`, changes more than this array. It lists what.",
})

var templateFixedNodes = rule.Register(rule.Rule{
	ID: "template-fixed-nodes", Severity: rule.Error, Area: area, Inputs: WriteInputs,
	FiresWhen: "A changed parameter or an edit of the template reaches a volume of a `[[node]]`, such as the scheduler's shared disk. " +
		"It warns when a parameter reaches such a node's other attributes.",
	Source: "the warnings in the form of the stock Slurm and OpenPBS templates",
})

// Rehearse says in a plan what the import would do beside writing the array, or why the
// parameters forbid it. It needs the template and all of Facts.Live.
func Rehearse(f Facts, checks []rule.Checks, report *rule.Report) error {
	if _, err := f.Live.Parameters.overlay(f.Template.Template(), f.TemplateParameters, f.Live.Secrets); err != nil {
		return err
	}
	if taken := nameTaken(f); f.Prior == nil && len(taken) > 0 && taken[0].Severity == rule.Error {
		return nil // nodearray-name reports that
	}
	draft, err := NewDraft(Change{Template: f.Template, Previous: f.Previous, Definition: Definition{Spec: f.Spec}, Parameters: f.TemplateParameters}, *f.Live)
	if err != nil {
		return err
	}
	if f.Unchanged {
		// Without a write, only a sure sign of a stale template is worth a word.
		report.Add(draft.staleFindings(false)...)
		return nil
	}
	draft.Check(checks, report)
	return nil
}

// Check reports what the import does beside writing the array. The checks are the user's: if they
// let a stale template through, it is template-fixed-nodes that guards the volumes.
func (d *Draft) Check(checks []rule.Checks, report *rule.Report) {
	stale, effects := d.staleFindings(true), d.review.effects
	report.Add(stale...)
	judged := rule.Policy{Checks: checks}.Judge("", rule.Report{Findings: stale})
	if len(judged) == 0 || judged[0].Severity != rule.Error {
		for _, found := range d.review.stale {
			if found.onVolume() {
				effects = append(slices.Clip(effects), effect{difference: found})
			}
		}
	}
	d.checkEffects(effects, report)
	if len(d.review.unseen) > 0 {
		report.Postpone(d.unseenReason(), templateStale)
	}
}

func (d *Draft) unseenReason() string {
	reason := "the server does not show " + strings.Join(d.review.unseen, ", ") + ", so an old template could change that unseen"
	if survey := d.before.Survey; survey != nil && survey.Refusal != "" {
		reason += " (" + survey.Refusal + ")"
	}
	return reason
}

func (d *Draft) staleFindings(withDoubtful bool) []rule.Finding {
	stale := d.review.stale
	sure := slices.DeleteFunc(slices.Clone(stale), func(found difference) bool { return found.doubtful })
	finding := templateStale.At(rule.Attr(argTemplate), "Writing nodearray %q would undo changes to the cluster", d.definition.Name)
	switch {
	case len(sure) > 0:
		return []rule.Finding{finding.Because("A write imports the whole template, which does not match the cluster:\n%s\n\n"+
			"Give cluster_template the text that the cluster was last imported from, with any later edit made on the server. "+
			"If this plan upgrades the template through another array, name that array in depends_on. "+
			"If an import leaves these as they are, as it may for a running node, lower this rule for one apply: what outlasts it is remembered.",
			lines(stale))}
	case len(stale) > 0 && withDoubtful:
		finding.Summary = fmt.Sprintf("The cluster has more than the template of nodearray %q", d.definition.Name)
		return []rule.Finding{finding.As(rule.Warning).Because("%s\n\nIf a newer template brought these, the import may remove them: "+
			"give cluster_template that text. If they were added on the server, they should stay, and are not reported again.", lines(stale))}
	default:
		return nil
	}
}

func (d *Draft) checkEffects(effects []effect, report *rule.Report) {
	// All the effects of one cause go into one finding.
	grave := map[string]bool{}
	at, severity := argTemplateParameters, rule.Warning
	for _, e := range effects {
		if e.onVolume() || e.fixed && e.parameter != "" {
			grave[e.cause()] = true
		}
		if e.onVolume() {
			severity = rule.Error
		}
		if e.onVolume() && e.parameter == "" {
			at = argTemplate
		}
	}
	var onFixed, others []difference
	for _, e := range effects {
		if grave[e.cause()] {
			onFixed = append(onFixed, e.difference)
		} else {
			others = append(others, e.difference)
		}
	}
	name := d.definition.Name
	switch {
	case severity == rule.Error:
		report.Add(templateFixedNodes.At(rule.Attr(at), "Writing nodearray %q would change the disks of a fixed node", name).
			Because("%s\n\nCycleCloud can delete such a disk with its data, as it does when a cluster leaves the built-in NFS. "+
				"Take the change back, or save the data first and lower this rule for one apply.", lines(onFixed)))
	case len(onFixed) > 0:
		report.Add(templateFixedNodes.At(rule.Attr(at), "A parameter of nodearray %q changes a fixed node", name).As(rule.Warning).
			Because("%s\n\nParameters belong to the whole cluster. A running node keeps its old values until it is started again.", lines(onFixed)))
	}
	if len(others) > 0 {
		report.Add(templateChanges.At(nil, "Writing nodearray %q also changes the rest of the cluster", name).
			Because("The import carries these changes of the template or its parameters:\n%s\n\nRunning nodes keep their old settings.", lines(others)))
	}
}

// Harmless fails unless the import is seen to change nothing but the array. A destroy imports nothing else, whatever `checks` says.
func (d *Draft) Harmless() error {
	var found []difference
	for _, e := range d.review.effects {
		if !e.catchUp {
			found = append(found, e.difference)
		}
	}
	switch {
	case len(d.review.stale) > 0:
		return fmt.Errorf("the template in state has gone stale:\n%s", lines(d.review.stale))
	case len(found) > 0:
		return fmt.Errorf("other arrays inherit from it:\n%s", lines(found))
	case len(d.review.unseen) > 0:
		return errors.New(d.unseenReason())
	default:
		return nil
	}
}
