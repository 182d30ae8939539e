// Package ruletest asserts on what rules report.
package ruletest

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Expect asserts a report's findings, written as "error some-id, warning other-id"
// in any order, and that between them they hold each of the texts.
func Expect(t testing.TB, report rule.Report, want string, texts ...string) {
	t.Helper()
	var got []string
	var all strings.Builder
	for _, finding := range (rule.Policy{}).Judge("the object", report) {
		got = append(got, string(finding.Severity)+" "+finding.Rule.ID)
		all.WriteString(finding.Path.String() + ": " + finding.Title() + "\n" + finding.Detail + "\n")
	}
	wanted := strings.FieldsFunc(strings.ReplaceAll(want, ", ", ","), func(r rune) bool { return r == ',' })
	slices.Sort(got)
	slices.Sort(wanted)
	if !slices.Equal(got, wanted) {
		t.Errorf("findings are %q, want %q:\n%s", got, wanted, &all)
	}
	for _, text := range texts {
		if !strings.Contains(all.String(), text) {
			t.Errorf("no finding says %q:\n%s", text, &all)
		}
	}
	if strings.ContainsRune(all.String(), 0) || strings.Contains(all.String(), "%!") {
		t.Errorf("a finding is garbled:\n%q", &all)
	}
}
