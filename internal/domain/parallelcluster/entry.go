package parallelcluster

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// node is a scalar in the document's own manner of quoting.
func (d *document) node(text string) *yaml.Node {
	if d.scalar(text, false) != text {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: yaml.DoubleQuotedStyle}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}
}

func (d *document) mapping(key, text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{d.node(key), d.node(text)}}
}

// copied is the value without its comments and anchors, and with its aliases written out.
func (v *value) copied() *yaml.Node {
	node := &yaml.Node{Kind: v.node.Kind, Style: v.node.Style, Tag: v.node.Tag, Value: v.node.Value}
	if v.is(yaml.MappingNode) {
		node.Content = copyEntries(v, nil)
		return node
	}
	for _, child := range v.children {
		node.Content = append(node.Content, child.copied())
	}
	return node
}

// copyEntries returns a map's keys and values in turn.
func copyEntries(from *value, except []string) []*yaml.Node {
	var content []*yaml.Node
	for _, child := range from.items() {
		if child.key != nil && !containsFold(except, child.name()) {
			content = append(content, &yaml.Node{Kind: yaml.ScalarNode, Style: child.key.Style, Value: child.name()}, child.copied())
		}
	}
	return content
}

// appendEntry adds a map at the end of a list, since ParallelCluster takes the first queue as the default.
func (d *document) appendEntry(list *value, entry *yaml.Node) error {
	if !list.is(yaml.SequenceNode) || len(list.children) == 0 {
		return errors.New("the list to add to is missing or empty")
	}
	isFlow := list.node.Style&yaml.FlowStyle != 0
	if isFlow {
		entry.Style = yaml.FlowStyle
	}
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(d.indent())
	if err := errors.Join(encoder.Encode(entry), encoder.Close()); err != nil {
		return fmt.Errorf("line %d: writing an entry of %s: %w", list.line(), list.path, err)
	}
	text := strings.TrimSuffix(written.String(), "\n")

	var edited string
	if isFlow {
		end := d.flowEnd(list.node)
		edited = d.text[:end] + ", " + text + d.text[end:]
	} else {
		margin := strings.Repeat(" ", d.entryIndent(list))
		edited = d.insertAfterLine(d.lastLine(list), margin+"- "+strings.ReplaceAll(text, "\n", d.newline()+margin+"  "))
	}
	added, left := &value{path: list.path + itemName(entry, len(list.children)), written: entry}, MaxValues
	if err := added.resolve(&left, 0); err != nil {
		return err
	}
	want := d.root.leaves()
	maps.Copy(want, added.leaves())
	return d.adoptIf(edited, want, fmt.Errorf("line %d: %s cannot be added to: %w", list.line(), list.path, errShared))
}

// flowToken matches one piece of a flow collection. A quote or a # inside a word is part of it.
var flowToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|#.*|[][{},:]|[^][{},:\s]+`)

// flowEnd is the offset after the last entry of a flow collection.
func (d *document) flowEnd(collection *yaml.Node) int {
	start := d.offset(collection.Line, collection.Column)
	start += len(properties.FindString(d.text[start:]))
	depth, end := 0, start
	for _, token := range flowToken.FindAllStringIndex(d.text[start:], -1) {
		switch d.text[start+token[0]] {
		case '#', ',':
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 {
			break
		}
		end = start + token[1]
	}
	return end
}
