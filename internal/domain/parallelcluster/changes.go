package parallelcluster

import (
	"cmp"
	"maps"
	"slices"
)

// Update says what ParallelCluster needs in order to apply a change. Its values are public.
type Update string

// The kinds of Update.
const (
	UpdateLive      Update = "live"
	UpdateDrain     Update = "drain"
	UpdateTerminate Update = "terminate"
	// UpdateStopLoginNodes leaves the compute fleet running.
	UpdateStopLoginNodes Update = "stop_login_nodes"
	UpdateStop           Update = "stop"
	UpdateNewCluster     Update = "new_cluster"
	// UpdateUnknown is for a key that ParallelCluster 3.14 does not have, and for a count that is no number.
	UpdateUnknown Update = "unknown"
)

// Change is one value that differs. From or To is empty where it is absent.
type Change struct {
	Path, From, To string
	Verdict
}

// Verdict is ParallelCluster's answer to a change.
type Verdict struct {
	Update Update
	// StopsLoginNodes is set when login nodes that run must stop first.
	StopsLoginNodes bool
	// losesLustre is set when forcing the change deletes the managed FSx for Lustre file systems.
	losesLustre bool
}

// pair is one value in both configurations. Either side is nil where it is absent.
type pair struct{ before, after *value }

func (p pair) get(keys ...string) pair { return pair{p.before.get(keys...), p.after.get(keys...)} }

func (p pair) either() *value { return cmp.Or(p.after, p.before) }

// difference is what ParallelCluster counts as one change: a plain value, or a section or list entry that comes or goes.
type difference struct {
	pair
	key     string
	isEntry bool
	// within holds the entries that both configurations have around it, by the key of their list.
	within map[string]pair
}

// comparison follows ParallelCluster's own, which is of the YAML as written: a default that is written out is a change.
type comparison struct {
	roots   pair
	version Version
	changes []Change
}

func changes(before, after *document, version Version) []Change {
	c := &comparison{roots: pair{before.root, after.root}, version: version}
	c.compareSection(c.roots, schema(), map[string]pair{})
	slices.SortStableFunc(c.changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return c.changes
}

func (c *comparison) compareSection(section pair, known *field, within map[string]pair) {
	values := map[string]pair{}
	for _, child := range section.before.items() {
		values[child.name()] = pair{before: child}
	}
	for _, child := range section.after.items() {
		values[child.name()] = pair{values[child.name()].before, child}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		d := difference{pair: values[key], key: key, within: within}
		f := cmp.Or(known.fields[key], &field{policy: policyUnknown})
		had, has := len(d.before.items()) > 0, len(d.after.items()) > 0
		switch {
		case d.before.meaning() == d.after.meaning():
		case f.fields == nil || d.before.text() != "" || d.after.text() != "": // A section may be a placeholder.
			c.add(d, f.policy)
		case f.id != "":
			c.compareList(d, f)
		case had && has || f.policy == policyByKey:
			c.compareSection(d.pair, f, within)
		case had || has:
			c.add(d, f.policy)
		}
	}
}

func (c *comparison) compareList(list difference, f *field) {
	firstWithID := map[string]*value{}
	for _, old := range slices.Backward(list.before.items()) {
		firstWithID[old.get(f.id).meaning()] = old
	}
	kept := map[*value]bool{}
	for _, entry := range list.after.items() {
		matched := pair{firstWithID[entry.get(f.id).meaning()], entry}
		if matched.before == nil {
			c.add(difference{pair: matched, key: list.key, isEntry: true, within: list.within}, f.policy)
			continue
		}
		kept[matched.before] = true
		within := maps.Clone(list.within)
		within[list.key] = matched
		c.compareSection(matched, f, within)
	}
	for _, old := range list.before.items() {
		if !kept[old] {
			c.add(difference{pair: pair{before: old}, key: list.key, isEntry: true, within: list.within}, f.policy)
		}
	}
}

// add lists a difference value by value, except that a queue or a compute resource is one change.
func (c *comparison) add(d difference, p policy) {
	verdict, count := c.judge(d, p), len(c.changes)
	if d.isEntry && p == policyResize {
		c.changes = append(c.changes, Change{d.either().path, d.before.get("Name").text(), d.after.get("Name").text(), verdict})
		return
	}
	before, after := d.before.leaves(), d.after.leaves()
	paths := maps.Clone(before)
	maps.Copy(paths, after)
	for path := range paths {
		if before[path] != after[path] {
			c.changes = append(c.changes, Change{path, before[path], after[path], verdict})
		}
	}
	if len(c.changes) == count { // Only an order, a type or an empty list differs.
		c.changes = append(c.changes, Change{d.either().path, d.before.meaning(), d.after.meaning(), verdict})
	}
}
