package nodearray

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// ErrNotHeld says that an import went through, but the array differs from it.
var ErrNotHeld = errors.New("the server does not hold what was imported")

// Verify checks that the server holds the array as written, and has dropped what is no longer written.
func (d *Draft) Verify(after *Status) error {
	name := d.definition.Name
	live, exists := after.Array(name)
	if !exists {
		return fmt.Errorf("the cluster does not list nodearray %q after the import", name)
	}
	node, err := d.next.node(name)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotHeld, err)
	}
	earlier, _ := d.before.Array(name)
	formerly, _ := earlier.mark()
	own := d.definition.settings()
	c := comparison{unseen: map[string]bool{}}
	c.add(d.next, node, live, after.view(false))
	found := slices.DeleteFunc(c.differences, func(found difference) bool {
		return found.written.Empty() && own.index(found.key) < 0 && !containsFold(formerly.keys, found.key)
	})
	switch {
	case len(found) > 0:
		return fmt.Errorf("%w; an edit made there may take precedence:\n%s", ErrNotHeld, lines(found))
	case live.Owner() != d.definition.Owner:
		return fmt.Errorf("%w: the array lacks this resource's key terraform_provider_hpc", ErrNotHeld)
	default:
		return nil
	}
}

// Changed reports whether the import gave the array itself a new record.
func (d *Draft) Changed(after *Status) bool {
	earlier, existed := d.before.Array(d.definition.Name)
	now, _ := after.Array(d.definition.Name)
	return !existed || len(d.changedKeys(earlier, now, after)) > 0
}

// Collateral reports what the import did to other arrays, and the plan did not name.
func (d *Draft) Collateral(after *Status) []rule.Finding {
	var found []difference
	for _, before := range d.before.Arrays {
		now, exists := after.Array(before.Name)
		switch {
		case d.isOwn(before.Name) || before.Retired() || d.review.foresees(before.Name, ""):
		case !exists:
			found = append(found, difference{node: before.Name, text: "is gone"})
		default:
			for _, key := range d.changedKeys(before, now, after) {
				if !d.review.foresees(before.Name, key) && !d.catchesUp(difference{node: before.Name, key: key, written: now.Record.Get(key)}) {
					found = append(found, difference{node: before.Name, text: key})
				}
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return []rule.Finding{
		templateStale.At(rule.Attr(argTemplate), "Other nodearrays changed while nodearray %q was written", d.definition.Name).
			Because("The import went through, and these differ from a moment before:\n%s\n\n"+
				"Either cluster_template is stale where that cannot be seen beforehand, or someone else wrote at the same time. "+
				"Running nodes are untouched. Import the right template with the CycleCloud CLI, and give the same text to cluster_template.",
				lines(found)),
	}
}

// changedKeys leaves out a part that only one of the two reads showed.
func (d *Draft) changedKeys(before, now Array, after *Status) []string {
	first, second := d.before.view(false), after.view(false)
	var keys []string
	for _, attribute := range union(now.Record, before.Record) {
		key, part := attribute.Key, first.part(attribute.Key)
		if first.shown[part] && second.shown[part] && !isBookkeeping(key) && !agrees(key, before.Record.Get(key), now.Record.Get(key)) {
			keys = append(keys, key)
		}
	}
	return keys
}
