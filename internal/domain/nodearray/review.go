package nodearray

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// A review is what an import does beside writing its own array. It rests on three texts: the
// template in state, the one in the configuration, and what the server shows.
type review struct {
	// stale holds the points on which the server agrees with neither template.
	stale []difference
	// effects are those that the user's edits of the template and its parameters ask for.
	effects []effect
	unseen  []string
	// lasting holds the digests of the differences that were let pass, because an import is known to leave them.
	lasting []string
}

// An effect is a difference that the import makes on purpose.
type effect struct {
	difference
	// parameter is the changed one that causes it, if no edit of the template does.
	parameter string
	// catchUp marks an array that only follows an import made elsewhere.
	catchUp bool
}

// cause is the same for all the effects of one parameter, or of one inherited line.
func (e effect) cause() string { return strings.ToLower(cmp.Or(e.parameter, e.key, e.node)) }

// newReview takes the previous template with the live parameters, and the names of the parameters that change.
func (d *Draft) newReview(previous rendering, changed []string) review {
	now := d.next.compare(d.before, d.definition.Name)
	before := previous.compare(d.before, "").differences
	r := review{effects: d.edits(previous, changed), unseen: slices.Sorted(maps.Keys(now.unseen))}
	known := d.before.lasting()
	for _, found := range slices.Concat(now.differences, d.adoptedDifferences()) {
		_, wasDefined := previous.cluster.Node(found.node)
		differedBefore := slices.ContainsFunc(before, func(old difference) bool {
			return strings.EqualFold(old.node, found.node) && strings.EqualFold(old.key, found.key) && !known[old.digest()]
		})
		switch {
		case known[found.digest()]:
			r.lasting = append(r.lasting, found.digest())
		case !differedBefore && (wasDefined || found.key == ""):
			// The server agrees with the state, so this is among the edits.
		case d.catchesUp(found):
			r.effects = append(r.effects, effect{difference: found, catchUp: true})
		default:
			r.stale = append(r.stale, found)
		}
	}
	slices.Sort(r.lasting)
	r.lasting = slices.Compact(r.lasting)
	return r
}

// adoptedDifferences compares the array itself while it is as a template made it, apart from the keys that the write sets.
func (d *Draft) adoptedDifferences() []difference {
	live, exists := d.before.Array(d.definition.Name)
	m, marked := live.mark()
	if !exists || marked && !m.amends || live.Retired() {
		return nil
	}
	template := d.next
	if amends(d.base.cluster, live) {
		template = newRendering(live.carryInto(d.base.cluster), d.Parameters)
	}
	node, err := template.node(live.Name)
	if err != nil {
		return nil // nodearray-base reports that
	}
	c := comparison{unseen: map[string]bool{}}
	c.add(template, node, live, d.before.view(false))
	own := d.definition.settings()
	return slices.DeleteFunc(c.differences, func(found difference) bool { return own.index(found.key) >= 0 || found.doubtful })
}

// catchesUp reports whether one of the provider's arrays only inherits what the template's own arrays have already.
// An import from outside lacks the provider's arrays, and so leaves them behind.
func (d *Draft) catchesUp(found difference) bool {
	live, _ := d.before.Array(found.node)
	m, marked := live.mark()
	return marked && !m.amends && found.key != "" && !found.doubtful && d.before.stockArrayHas(found.key, found.written)
}

// stockArrayHas reports whether an array that the provider did not add has that value.
func (s *Status) stockArrayHas(key string, value cctemplate.Value) bool {
	return slices.ContainsFunc(s.Arrays, func(array Array) bool {
		m, marked := array.mark()
		live := array.Record.Get(key)
		return (!marked || m.amends) && live.Empty() == value.Empty() && agrees(key, value, live)
	})
}

// edits compares the two templates, so it also finds what the server does not show.
func (d *Draft) edits(previous rendering, changed []string) []effect {
	for _, key := range slices.Sorted(maps.Keys(d.next.declared)) {
		_, isGiven := d.Parameters[key]
		if !isGiven && !d.next.declared[key].Default.SameText(previous.declared[key].Default) {
			changed = append(changed, d.next.declared[key].Name)
		}
	}
	header := func(r rendering) renderedNode {
		return renderedNode{source: r.cluster.Attributes(), values: substitute(r.cluster.Attributes(), r.parameters, r.declared)}
	}
	effects := d.editsOf(difference{node: "[cluster]"}, header(previous), header(d.next), changed)
	fixed := slices.Concat(d.Cluster.FixedNames(), previous.cluster.FixedNames())
	for _, live := range d.before.fixed() {
		// A template can leave it to an expression whether a section is abstract.
		fixed = append(fixed, live.Name)
	}
	var done []string
	for _, name := range slices.Concat(fixed, d.Cluster.ArrayNames(), previous.cluster.ArrayNames()) {
		live, exists := d.liveNode(name)
		if containsFold(done, name) || d.isOwn(name) || live.Retired() {
			continue
		}
		done = append(done, name)
		old, oldErr := previous.node(name)
		now, err := d.next.node(name)
		subject := difference{node: name, fixed: containsFold(fixed, name)}
		switch {
		case oldErr == nil && (err != nil || becomesAbstract(name, previous.cluster, d.Cluster)):
			subject.text = "leaves the template, which is reported not to delete it"
			effects = append(effects, effect{difference: subject})
			onVolumes := slices.DeleteFunc(d.editsOf(subject, old, renderedNode{}, nil), func(e effect) bool { return !e.onVolume() })
			effects = append(effects, onVolumes...)
		case err == nil && oldErr != nil && !exists:
			subject.text = "is added"
			effects = append(effects, effect{difference: subject})
		case err == nil && oldErr == nil:
			effects = append(effects, d.editsOf(subject, old, now, changed)...)
		}
	}
	return effects
}

// becomesAbstract reports whether a section is sure to create a node or an array in one template, and not in the next.
func becomesAbstract(name string, previous, next *cctemplate.Cluster) bool {
	creates := func(c *cctemplate.Cluster) bool {
		return containsFold(slices.Concat(c.FixedNames(), c.ArrayNames()), name)
	}
	return creates(previous) && !creates(next)
}

func (d *Draft) liveNode(name string) (Array, bool) {
	return named(slices.Concat(d.before.Arrays, d.before.fixed()), name)
}

// editsOf lists the keys of one node that get a new value, unless the server is seen to have it already.
func (d *Draft) editsOf(subject difference, old, now renderedNode, changed []string) []effect {
	live, _ := d.liveNode(subject.node)
	view := d.before.view(subject.fixed)
	var effects []effect
	for _, attribute := range union(now.source, old.source) {
		key := attribute.Key
		from, to, held := old.values.Get(key), now.values.Get(key), live.Record.Get(key)
		e := effect{difference: subject}
		e.key = key
		edited := !old.source.Get(key).SameText(now.source.Get(key))
		if !edited {
			e.parameter, _ = find(changed, attribute.Value.Mentions)
		}
		// A parameter that holds a record has its values under further keys.
		plain := to.Literal() && len(now.values.Under(key+".")) == 0 && len(old.values.Under(key+".")) == 0
		seen := live.Name != "" && view.shown[view.part(key)] && held.Literal() && !held.Masked() && (!held.Empty() || !view.mayOmit(key, now, live))
		switch {
		case isBookkeeping(key), !edited && e.parameter == "":
			continue
		case plain && (from.Literal() && agrees(key, from, to) || seen && agrees(key, to, held)):
			continue
		case view.part(key) == partClusterInit && spell(to) == held.String():
			continue
		case d.next.canShow(key, cmp.Or(now.parameter(key), old.parameter(key)), from, to):
			e.text = fmt.Sprintf("%s goes from %s to %s", key, spell(from), spell(to))
		case old.source.Get(key).Empty():
			e.text = key + " is added"
		case now.source.Get(key).Empty():
			e.text = key + " is removed"
		default:
			e.text = key + " changes"
		}
		if e.parameter != "" {
			e.text += " with the parameter " + e.parameter
		}
		effects = append(effects, e)
	}
	return effects
}

// foresees reports whether the plan named a change of that key, or with an empty key, of the whole node.
func (r review) foresees(node, key string) bool {
	names := func(found difference) bool { return strings.EqualFold(found.node, node) && overlap(found.key, key) }
	return slices.ContainsFunc(r.effects, func(e effect) bool { return names(e.difference) }) || slices.ContainsFunc(r.stale, names)
}

// lines words differences, with the nodes that share one on the same line.
func lines(differences []difference) string {
	var texts []string
	nodes := map[string][]string{}
	for _, found := range differences {
		if nodes[found.text] == nil {
			texts = append(texts, found.text)
		}
		if !slices.Contains(nodes[found.text], found.node) {
			nodes[found.text] = append(nodes[found.text], found.node)
		}
	}
	for i, text := range texts {
		texts[i] = strings.Join(nodes[text], ", ") + ": " + text
	}
	return bullets(texts)
}
