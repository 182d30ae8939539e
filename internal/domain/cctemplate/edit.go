package cctemplate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Array is the text of one [[nodearray]] section.
type Array struct {
	Name string
	text string
}

// ParseArrays reads a text that holds [[nodearray]] sections and nothing else.
// Comments before the first header or between the sections are left out.
func ParseArrays(text string) ([]Array, error) {
	sections, err := parseSections(text, 2)
	if err != nil {
		return nil, err
	}
	if len(sections) == 0 {
		return nil, errors.New("there is no [[nodearray NAME]] section")
	}
	arrays := make([]Array, len(sections))
	for i, section := range sections {
		if section.Kind != "nodearray" {
			return nil, &SyntaxError{Line: section.Line, Problem: "only [[nodearray NAME]] sections can be added"}
		}
		arrays[i] = Array{Name: section.Name, text: text[section.start:section.end]}
	}
	return arrays, nil
}

// With returns the cluster with each [[nodearray]] section of the text in place
// of its namesake, or else after the cluster's last section.
func (c *Cluster) With(text string) (*Cluster, error) {
	arrays, err := ParseArrays(text)
	if err != nil {
		return nil, err
	}
	for _, array := range arrays {
		if c, err = c.put(array); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Amend returns the cluster with these attributes set in an array's section, whose other lines stay as they are.
func (c *Cluster) Amend(name string, attributes []Attribute) (*Cluster, error) {
	section, exists := c.Node(name)
	if !exists {
		return nil, fmt.Errorf("there is no section named %q", name)
	}
	own, configuration, err := renderLines(attributes)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	next := section.start
	copyTo := func(offset int) {
		text.WriteString(withNewlines(c.template.text[next:offset], "\n"))
		next = offset
	}
	rewrite := func(s *Section, prefix, lines string) {
		copyTo(s.body)
		text.WriteString(lines)
		for i, old := range s.Attributes {
			if slices.ContainsFunc(attributes, func(a Attribute) bool { return strings.EqualFold(a.Key, prefix+old.Key) }) {
				copyTo(s.spans[i].start)
				next = s.spans[i].end
			}
		}
	}
	rewrite(section, "", own)
	for _, child := range section.Children {
		lines := ""
		if child.keyPrefix() == ConfigurationPrefix {
			lines, configuration = configuration, ""
		}
		rewrite(child, child.keyPrefix(), lines)
	}
	copyTo(section.end)
	if configuration != "" {
		text.WriteString(configurationHeader + configuration)
	}
	return c.put(Array{Name: name, text: text.String()})
}

func (c *Cluster) put(array Array) (*Cluster, error) {
	text := c.template.text
	_, newline := firstLine(text)
	if newline == "" {
		newline = "\n"
	}
	addition := withNewlines(array.text, newline)

	var start, end int
	switch namesakes := c.nodes[strings.ToLower(array.Name)]; {
	case len(namesakes) > 1:
		return nil, &SyntaxError{Line: namesakes[1].Line, Problem: fmt.Sprintf("%q is defined a second time, so it cannot be replaced", array.Name)}
	case len(namesakes) == 1 && namesakes[0].Kind != "nodearray":
		return nil, &SyntaxError{Line: namesakes[0].Line, Problem: fmt.Sprintf("%q is a [[node]], which a nodearray cannot replace", array.Name)}
	case len(namesakes) == 1:
		start, end = namesakes[0].start, namesakes[0].end
	default:
		start = afterIndentedComments(text, c.section.end)
		end = start
		addition = newline + addition
		if last := text[start-1]; last != '\n' && last != '\r' {
			addition = newline + addition
		}
	}
	edited, err := Parse(text[:start] + addition + text[end:])
	if err != nil {
		return nil, err
	}
	return edited.Cluster(c.Name())
}

// withNewlines ends every line, the last too, in the template's own way.
func withNewlines(text, newline string) string {
	var out strings.Builder
	for text != "" {
		line, ending := firstLine(text)
		out.WriteString(line + newline)
		text = text[len(line)+len(ending):]
	}
	return out.String()
}

// afterIndentedComments passes the comments that close a section, so that an addition does not part them from it.
func afterIndentedComments(text string, offset int) int {
	for {
		line, ending := firstLine(text[offset:])
		content := strings.TrimLeft(line, " \t")
		if content == line || !strings.HasPrefix(content, "#") {
			return offset
		}
		offset += len(line) + len(ending)
	}
}
