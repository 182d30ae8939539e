package nodearray

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Snapshot is what an import rests on, read at one time.
type Snapshot struct {
	Status     *Status
	Parameters Parameters
	// Secrets are the user's values for parameters that the server masks.
	Secrets map[string]string
}

// Change is what one write asks for.
type Change struct {
	Template *cctemplate.Cluster
	// Previous is the template in state, if there is one.
	Previous   *cctemplate.Cluster
	Definition Definition
	// Parameters are the user's own.
	Parameters map[string]string
}

// Draft is an import that is ready to send.
type Draft struct {
	Cluster    *cctemplate.Cluster
	Parameters Parameters

	definition Definition
	before     *Status
	// base is the import without the definition, and next is with it.
	base, next rendering
	// lasting is what the definition's mark records.
	lasting []string
	review  review
}

// NewDraft puts a definition into a template. The provider's other arrays go in
// too, with their live values: they may have replaced a section of the template,
// and the only reports that an import keeps an omitted array are old.
func NewDraft(change Change, live Snapshot) (*Draft, error) {
	parameters, err := live.Parameters.overlay(change.Template.Template(), change.Parameters, live.Secrets)
	if err != nil {
		return nil, err
	}
	d := &Draft{Parameters: parameters, definition: change.Definition, before: live.Status}
	carried := change.Template
	for _, array := range live.Status.Arrays {
		if !d.isOwn(array.Name) {
			carried = array.carryInto(carried)
		}
	}
	d.base = newRendering(carried, parameters)
	if err := d.define(); err != nil {
		return nil, err
	}

	previous := cmp.Or(change.Previous, change.Template)
	for _, array := range live.Status.Arrays {
		previous = array.carryInto(previous)
	}
	d.review = d.newReview(newRendering(previous, live.Parameters.withSecrets(d.base.declared, live.Secrets)), live.Parameters.changedBy(change.Parameters))
	d.lasting = d.review.lasting
	if len(d.lasting) > 0 {
		return d, d.define()
	}
	return d, nil
}

func (d *Draft) isOwn(name string) bool { return strings.EqualFold(name, d.definition.Name) }

func (d *Draft) define() error {
	own, _ := d.before.Array(d.definition.Name)
	cluster, err := d.definition.putInto(d.base, own, d.lasting)
	if err != nil {
		return err
	}
	d.Cluster, d.next = cluster, newRendering(cluster, d.Parameters)
	return nil
}

// Learn notes the differences that have outlasted the import, such as an attribute that was added on the server. They
// are no sign of a stale template. It reports whether the mark lacks some, so that the draft needs importing once more.
func (d *Draft) Learn(after *Status) (bool, error) {
	var lasting []string
	for _, found := range d.next.compare(after, d.definition.Name).differences {
		lasting = append(lasting, found.digest())
	}
	known := after.lasting()
	if !slices.ContainsFunc(lasting, func(digest string) bool { return !known[digest] }) {
		return false, nil
	}
	slices.Sort(lasting)
	d.lasting = slices.Compact(lasting)
	return true, d.define()
}

func bullets(lines []string) string {
	// A vendor's upgrade can change some dozens of lines, and the plan should name them all.
	const most = 100
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return "- " + strings.Join(lines, "\n- ")
}
