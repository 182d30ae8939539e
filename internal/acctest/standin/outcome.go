package standin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Outcome is what one command reported, and what it planned.
type Outcome struct {
	Diagnostics []*tfprotov6.Diagnostic

	w       *Workspace
	config  Config
	changes []change
}

func (o *Outcome) add(diagnostics []*tfprotov6.Diagnostic) (ok bool) {
	o.Diagnostics = append(o.Diagnostics, diagnostics...)
	o.w.expectNoSecret("the diagnostics", o.String())
	return !o.Failed()
}

// Failed reports whether a diagnostic is an error.
func (o *Outcome) Failed() bool {
	return slices.ContainsFunc(o.Diagnostics, func(d *tfprotov6.Diagnostic) bool { return d.Severity == tfprotov6.DiagnosticSeverityError })
}

func (o *Outcome) String() string {
	var text strings.Builder
	for _, d := range o.Diagnostics {
		fmt.Fprintf(&text, "%s: %s\n%s\n", d.Severity, d.Summary, d.Detail)
	}
	return text.String()
}

// Changed lists the attributes of a resource that the plan changes.
func (o *Outcome) Changed(address string) []string {
	for _, c := range o.changes {
		if c.address == address && !c.destruction {
			return c.attributes()
		}
	}
	return nil
}

// OK asserts that there is no error, and that the diagnostics hold the texts.
func (o *Outcome) OK(texts ...string) *Outcome {
	o.w.t.Helper()
	return o.says(false, texts)
}

// Fails asserts that there is an error, and that the diagnostics hold the texts.
func (o *Outcome) Fails(texts ...string) *Outcome {
	o.w.t.Helper()
	return o.says(true, texts)
}

// Empty asserts a plan with no error and no change.
func (o *Outcome) Empty() *Outcome {
	o.w.t.Helper()
	for _, c := range o.OK().changes {
		o.w.t.Fatalf("the plan is not empty: %s is destroyed (%t) or changes in %q", c.address, c.destruction, c.attributes())
	}
	return o
}

func (o *Outcome) says(failed bool, texts []string) *Outcome {
	o.w.t.Helper()
	whole := o.String()
	if o.Failed() != failed || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, text) }) {
		o.w.t.Fatalf("want failed = %t and %q, got:\n%s", failed, texts, whole)
	}
	return o
}
