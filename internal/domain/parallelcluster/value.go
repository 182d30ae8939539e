package parallelcluster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a node of the document, with aliases and merge keys resolved. A nil value is absent, and safe to read.
type value struct {
	// path names list entries by their Name, as ParallelCluster does.
	path string
	// written is what stands in the text, which for an alias is not node.
	key, written, node *yaml.Node
	parent             *value
	children           []*value
	// merged is set when the value comes from a merge key.
	merged bool
	// givenLine replaces the line of a value in an edited text, which the user does not see.
	givenLine int
}

func (v *value) resolve(left *int, depth int) error {
	if *left--; *left < 0 || depth > MaxDepth {
		return fmt.Errorf("line %d: it has more than %d values or %d levels", v.line(), MaxValues, MaxDepth)
	}
	if v.node = v.written; v.node.Kind == yaml.AliasNode {
		v.node = v.node.Alias
	}
	if v.node.Kind == yaml.MappingNode {
		return v.resolveMapping(left, depth)
	}
	for i, item := range v.node.Content {
		child := &value{path: v.path + itemName(item, i), written: item, parent: v}
		if strings.HasSuffix(v.path, customSettings) && isSingleSetting(item) {
			child.path = v.path
		}
		if err := child.resolve(left, depth+1); err != nil {
			return err
		}
		v.children = append(v.children, child)
	}
	return nil
}

func (v *value) resolveMapping(left *int, depth int) error {
	var inherited []*value
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := pair[0]
		if first, repeated := lines[key.Value]; repeated {
			return fmt.Errorf("line %d: the key %q repeats that on line %d", key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
		sources := pair[1:]
		if key.Tag == "!!merge" && pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range sources {
			child := &value{path: v.childPath(key.Value), key: key, written: source, parent: v}
			if key.Tag == "!!merge" {
				child.path = v.path
			}
			if err := child.resolve(left, depth+1); err != nil {
				return err
			}
			if key.Tag == "!!merge" {
				inherited = append(inherited, child.children...)
			} else {
				v.children = append(v.children, child)
			}
		}
	}
	for _, child := range inherited {
		if _, overridden := lines[child.name()]; !overridden && child.key != nil {
			lines[child.name()], child.merged = child.line(), true
			v.children = append(v.children, child)
		}
	}
	return nil
}

func isSingleSetting(item *yaml.Node) bool {
	return item.Kind == yaml.MappingNode && len(item.Content) == 2
}

// itemName tells a list's entries apart by what identifies them, so that their order is no change.
func itemName(item *yaml.Node, index int) string {
	if item.Kind == yaml.AliasNode {
		item = item.Alias
	}
	if item.Kind == yaml.ScalarNode && strings.Contains(item.Value, "subnet-") {
		return "[" + item.Value + "]"
	}
	if item.Kind == yaml.MappingNode {
		for _, identifier := range []string{"Name", "InstanceType", "Key"} {
			for pair := range slices.Chunk(item.Content, 2) {
				if pair[0].Value == identifier {
					return "[" + pair[1].Value + "]"
				}
			}
		}
	}
	return "[" + strconv.Itoa(index) + "]"
}

func (v *value) childPath(key string) string { return strings.TrimPrefix(v.path+"/"+key, "/") }

func (v *value) name() string {
	if v == nil || v.key == nil {
		return ""
	}
	return v.key.Value
}

func (v *value) line() int {
	if v.key != nil {
		return cmp.Or(v.givenLine, v.key.Line)
	}
	return cmp.Or(v.givenLine, v.written.Line)
}

// takeLines gives an edited value the lines of the given one. What is new gets the line of what it was added to.
func (v *value) takeLines(given *value, fallback int) {
	v.givenLine = fallback
	if given != nil {
		v.givenLine = given.line()
	}
	byPath := map[string]*value{}
	for _, child := range given.items() {
		byPath[child.path] = child
	}
	for _, child := range v.children {
		child.takeLines(byPath[child.path], v.givenLine)
	}
}

func (v *value) is(kind yaml.Kind) bool { return v != nil && v.node.Kind == kind }

func (v *value) isNull() bool { return v == nil || v.node.Tag == "!!null" }

func (v *value) items() []*value {
	if v == nil {
		return nil
	}
	return v.children
}

func (v *value) get(keys ...string) *value {
	for _, key := range keys {
		i := slices.IndexFunc(v.items(), func(child *value) bool { return child.name() == key })
		if i < 0 {
			return nil
		}
		v = v.children[i]
	}
	return v
}

func (v *value) text() string {
	if v.isNull() {
		return ""
	}
	return v.node.Value
}

// isTrue follows YAML 1.1, which ParallelCluster reads.
func (v *value) isTrue() bool {
	return slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(v.text()))
}

// number gives fallback for an absent value, and false for one that is not a number, such as a placeholder.
func (v *value) number(fallback int) (int, bool) {
	if v.isNull() {
		return fallback, true
	}
	n, err := strconv.Atoi(v.text())
	return n, err == nil
}

// oldBooleans are the plain words that ParallelCluster's YAML 1.1 reads as true or false.
var oldBooleans = map[string]string{"yes": "true", "on": "true", "true": "true", "no": "false", "off": "false", "false": "false"}

// meaning writes a value in one form, so that two are equal to ParallelCluster if their meanings are. It is empty for none.
func (v *value) meaning() string {
	if v.isNull() {
		return ""
	}
	parts := make([]string, len(v.children))
	for i, child := range v.children {
		parts[i] = strings.TrimPrefix(child.name()+": ", ": ") + child.meaning()
	}
	var number float64
	switch boolean := oldBooleans[strings.ToLower(v.text())]; {
	case v.is(yaml.MappingNode):
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case v.is(yaml.SequenceNode):
		return "[" + strings.Join(parts, ", ") + "]"
	case v.node.Style == 0 && boolean != "":
		return boolean
	case v.node.Decode(&number) == nil:
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strconv.Quote(v.text())
}

// leaves lists every scalar by its path. Of two settings with one name the later wins, as in Slurm.
func (v *value) leaves() map[string]string {
	all := map[string]string{}
	var walk func(*value)
	walk = func(at *value) {
		if at.is(yaml.ScalarNode) && !at.isNull() {
			all[at.path] = at.text()
			if at.node.Tag == "!!bool" {
				all[at.path] = strings.ToLower(at.text())
			}
		}
		for _, child := range at.items() {
			walk(child)
		}
	}
	walk(v)
	return all
}
