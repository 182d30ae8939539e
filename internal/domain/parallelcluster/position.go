package parallelcluster

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// entryIndent is the column, from 0, of a block's keys or dashes.
func (d *document) entryIndent(block *value) int {
	first := block.node.Content[0]
	if block.is(yaml.MappingNode) {
		return first.Column - 1
	}
	lines := d.lines()
	for line := first.Line; line > 0; line-- {
		if entry := strings.TrimLeft(lines[line-1], " "); strings.HasPrefix(entry, "-") {
			return len(lines[line-1]) - len(entry)
		}
	}
	return 0
}

// lastLine finds a block's end by indentation, since the library gives only where things start.
func (d *document) lastLine(block *value) int {
	indent, lines := d.entryIndent(block), d.lines()
	last := block.node.Content[len(block.node.Content)-1].Line
	for line := last + 1; line <= len(lines); line++ {
		content := strings.TrimLeft(lines[line-1], " ")
		depth := len(lines[line-1]) - len(content)
		if strings.TrimSpace(content) == "" || (content[0] == '#' && depth <= indent) {
			continue
		}
		// A map's last value can be a list whose dashes are level with the keys, or close its brackets at any depth.
		continues := depth > indent || (depth == indent && strings.Fields(content)[0] == "-") || content[0] == ']' || content[0] == '}'
		if !continues {
			break
		}
		last = line
	}
	return last
}

// lastBlockLine finds the end of the text below a | or a >.
func (d *document) lastBlockLine(v *value) int {
	lines, last := d.lines(), v.written.Line
	for line := last + 1; line <= len(lines); line++ {
		content := strings.TrimLeft(lines[line-1], " ")
		if content == "" {
			continue
		}
		if len(lines[line-1])-len(content) < v.key.Column {
			break
		}
		last = line
	}
	return last
}

// indent is the document's own step.
func (d *document) indent() int {
	scheduling := d.root.get("Scheduling")
	if len(scheduling.children) == 0 || scheduling.node.Style&yaml.FlowStyle != 0 {
		return 2
	}
	return max(1, scheduling.node.Content[0].Column-scheduling.key.Column)
}

func (d *document) newline() string {
	if found := lineBreak.FindString(d.text); strings.HasPrefix(found, "\r") {
		return found
	}
	return "\n"
}

func (d *document) lines() []string {
	return lineBreak.Split(strings.TrimPrefix(d.text, byteOrderMark), -1)
}

// lineEnd is the offset of a line's break.
func (d *document) lineEnd(line int) int {
	start := d.offset(line, 1)
	if next := lineBreak.FindStringIndex(d.text[start:]); next != nil {
		return start + next[0]
	}
	return len(d.text)
}

// offset turns the library's position, which counts characters from 1, into bytes.
func (d *document) offset(line, column int) int {
	at := len(d.text) - len(strings.TrimPrefix(d.text, byteOrderMark))
	if breaks := lineBreak.FindAllStringIndex(d.text, line-1); len(breaks) > 0 {
		at = breaks[len(breaks)-1][1]
	}
	for range column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[at:])
		at += size
	}
	return at
}
