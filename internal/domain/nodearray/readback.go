package nodearray

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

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

// Changed reports whether the import gave the array itself a new record.
func (d *Draft) Changed(after *Status) bool {
	earlier, existed := d.before.Array(d.name)
	now, _ := after.Array(d.name)
	return !existed || len(changedKeys(earlier.Record, now.Record)) > 0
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
		ignored := strings.HasPrefix(first, "_") || containsFold(bookkeeping, first) || strings.EqualFold(attribute.Key, keyMark)
		if !ignored && !agrees(attribute.Key, before.Get(attribute.Key), after.Get(attribute.Key)) {
			keys = append(keys, attribute.Key)
		}
	}
	return keys
}
