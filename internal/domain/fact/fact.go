// Package fact represents what a check may or may not know yet.
package fact

import (
	"fmt"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// Pending stands in for a text that is not known until apply.
const Pending = "\x00pending"

// PendingCount stands in for a count that is not known until apply.
const PendingCount = -1

// Settled returns the texts that are not Pending, and whether that is all of them.
func Settled(texts []string) ([]string, bool) {
	known := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == Pending })
	return known, len(known) == len(texts)
}

// Of is a fact that may be lacking. The zero value is lacking in a way that
// needs no mention: the provider is offline, or the thing is not created yet.
type Of[T any] struct {
	Value T
	Known bool
	// Why says what kept the fact away and what would supply it, if users should hear of it.
	Why string
}

// Is makes a known fact.
func Is[T any](value T) Of[T] { return Of[T]{Value: value, Known: true} }

// Lacking makes a fact whose absence is reported.
func Lacking[T any](whyFormat string, args ...any) Of[T] {
	return Of[T]{Why: fmt.Sprintf(whyFormat, args...)}
}

// For returns the fact on behalf of some rules, and postpones them if it is lacking.
func (f Of[T]) For(report *rule.Report, rules ...*rule.Rule) (T, bool) {
	if !f.Known && f.Why != "" {
		report.Postpone(f.Why, rules...)
	}
	return f.Value, f.Known
}
