package parallelcluster

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Edits splice the text, because writing the tree out again would reformat all of it.

// newItem, as a key, stands for a new entry of the cluster's list of settings.
const newItem = "-"

var (
	errShared = errors.New("it is shared through a YAML anchor, or written in a form that cannot be edited in place")

	lineBreak = regexp.MustCompile("\r\n|[\n\r\u0085\u2028\u2029]")
	// properties are an anchor or a tag in front of a value.
	properties  = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)
	quoted      = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	blockHeader = regexp.MustCompile(`^[|>][-+\d]*`)
	plainSafe   = regexp.MustCompile(`^[A-Za-z/][\w./=,@+-]*(?::[\w./=,@+-]+)*$`)
	wholeNumber = regexp.MustCompile(`^(?:0|-?[1-9]\d{0,17})$`)
	// keywords are not text in YAML 1.1.
	keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

// set makes the value under from and keys be text, and creates what is missing on the way.
func (d *document) set(from *value, keys []string, text string) error {
	for len(keys) > 0 && from.get(keys[0]) != nil {
		from, keys = from.get(keys[0]), keys[1:]
	}
	var edited string
	switch {
	case len(keys) == 0 && from.text() == text:
		return nil
	case len(keys) == 0 && from.merged:
		return fmt.Errorf("line %d: %s cannot be set: %w", from.line(), from.path, errShared)
	case len(keys) == 0 && from.is(yaml.ScalarNode):
		edited = d.replaceScalar(from, d.scalar(text, inFlow(from)))
	case len(keys) == 0:
		return fmt.Errorf("line %d: %s must be a single value", from.line(), from.path)
	case from.isNull():
		edited = d.fillNull(from, keys, text)
	case keys[0] == newItem && !from.is(yaml.SequenceNode):
		return fmt.Errorf("line %d: %s must be a list, with a dash before each entry", from.line(), from.path)
	case keys[0] != newItem && !from.is(yaml.MappingNode):
		return fmt.Errorf("line %d: %s must be a map", from.line(), from.path)
	default:
		edited = d.insert(from, keys, text)
	}
	return d.adopt(edited, from, keys, text)
}

// adopt takes the edited text only if it means the old document with exactly one value changed.
func (d *document) adopt(edited string, from *value, keys []string, text string) error {
	path := from.path
	for _, key := range keys {
		if key != newItem {
			path = strings.TrimPrefix(path+"/"+key, "/")
		}
	}
	want := d.root.leaves()
	want[path] = text
	return d.adoptIf(edited, want, fmt.Errorf("line %d: %s cannot be set: %w", from.line(), path, errShared))
}

func (d *document) adoptIf(edited string, want map[string]string, refusal error) error {
	result, err := parse(edited)
	if err != nil || !maps.Equal(result.root.leaves(), want) {
		return refusal
	}
	*d = *result
	return nil
}

// setNumber leaves a default unwritten, since ParallelCluster would count it as a change. A nil number sets nothing.
func (d *document) setNumber(from *value, keys []string, number *int, fallback int) error {
	if current, known := from.get(keys...).number(fallback); number == nil || (known && current == *number) {
		return nil
	}
	return d.set(from, keys, strconv.Itoa(*number))
}

func inFlow(v *value) bool { return v.parent.node.Style&yaml.FlowStyle != 0 }

// isJSON is true of jsonencode's output, which stays JSON.
func (d *document) isJSON() bool { return d.root.node.Style&yaml.FlowStyle != 0 }

func (d *document) scalar(text string, flow bool) string {
	plain := plainSafe.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) && !d.isJSON() &&
		(!flow || !strings.ContainsAny(text, ",:"))
	if plain || wholeNumber.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func (d *document) replaceScalar(v *value, replacement string) string {
	start := d.offset(v.written.Line, v.written.Column)
	start += len(properties.FindString(d.text[start:]))
	old := v.written.Value
	switch {
	case v.written.Kind == yaml.AliasNode:
		old = "*" + old
	case v.written.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		old = quoted.FindString(d.text[start:])
	case v.written.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		old = blockHeader.FindString(d.text[start:])
		return d.text[:start] + replacement + d.text[start+len(old):d.lineEnd(v.written.Line)] + d.text[d.lineEnd(d.lastBlockLine(v)):]
	case old == "" && replacement != "":
		replacement = " " + replacement
	}
	return d.text[:start] + replacement + strings.TrimPrefix(d.text[start:], old)
}

func (d *document) fillNull(v *value, keys []string, text string) string {
	if inFlow(v) || v.written.Value != "" {
		return d.replaceScalar(v, d.flow(keys, text, true))
	}
	return d.insertAfterLine(v.line(), d.block(keys, text, v.key.Column-1+d.indent()))
}

// insert adds an entry: at the end of a block, or at the start of a flow collection.
func (d *document) insert(into *value, keys []string, text string) string {
	if into.node.Style&yaml.FlowStyle == 0 {
		return d.insertAfterLine(d.lastLine(into), d.block(keys, text, d.entryIndent(into)))
	}
	at := d.offset(into.node.Line, into.node.Column)
	at += len(properties.FindString(d.text[at:])) + 1
	entry := d.flow(keys, text, false)
	if len(into.node.Content) > 0 {
		entry += ", "
	}
	return d.text[:at] + entry + d.text[at:]
}

func (d *document) flow(keys []string, text string, bracketed bool) string {
	if len(keys) == 0 {
		return d.scalar(text, true)
	}
	entry, opening, closing := d.flow(keys[1:], text, true), "[", "]"
	if keys[0] != newItem {
		entry, opening, closing = d.scalar(keys[0], true)+": "+entry, "{", "}"
	}
	if bracketed {
		return opening + entry + closing
	}
	return entry
}

func (d *document) block(keys []string, text string, indent int) string {
	var lines strings.Builder
	lines.WriteString(strings.Repeat(" ", indent))
	for i, key := range keys {
		switch {
		case key == newItem:
			lines.WriteString("- ")
			indent += len("- ")
		case i == len(keys)-1:
			lines.WriteString(d.scalar(key, false) + ": " + d.scalar(text, false))
		default:
			indent += d.indent()
			lines.WriteString(key + ":" + d.newline() + strings.Repeat(" ", indent))
		}
	}
	return lines.String()
}

func (d *document) insertAfterLine(line int, block string) string {
	end := d.lineEnd(line)
	return d.text[:end] + d.newline() + block + d.text[end:]
}
