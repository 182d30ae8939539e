package main

import (
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

func TestEveryRuleHasOneRow(t *testing.T) {
	text := page(rule.All())
	for _, r := range rule.All() {
		if r.Area == "" || r.FiresWhen == "" {
			t.Errorf("%s needs an Area and a FiresWhen", r.ID)
		}
		if rows := strings.Count(text, "\n| `"+r.ID+"` |"); rows != 1 {
			t.Errorf("%s has %d rows", r.ID, rows)
		}
	}
}

func TestRow(t *testing.T) {
	got := row(&rule.Rule{ID: "x", Severity: rule.Error, Fixed: true, FiresWhen: "a|b\n{{c}}", Source: "https://example.com/guide/limits.html"})
	want := "| `x` | error, fixed | a\\|b {{\"{{\"}}c}} | [limits](https://example.com/guide/limits.html) |\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}
