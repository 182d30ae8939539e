package parallelcluster

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of one configuration. Values are counted with aliases expanded.
const (
	MaxBytes  = 1 << 20
	MaxValues = 100_000
	MaxDepth  = 32
)

const byteOrderMark = "\ufeff"

// document is a configuration's text and what it means.
type document struct {
	text string
	root *value
}

var iniSection = regexp.MustCompile(`(?m)^\[(global|aws|cluster [^\]]*)\]`)

func parse(text string) (*document, error) {
	switch {
	case len(text) > MaxBytes:
		return nil, fmt.Errorf("it is larger than %d MiB", MaxBytes>>20)
	case strings.Contains(text, "\x00"):
		return nil, errors.New("line 1: it has NUL bytes, so it may be UTF-16: save it as UTF-8")
	case iniSection.MatchString(text):
		return nil, errors.New("it is a ParallelCluster 2 file: convert it with pcluster3-config-converter")
	}
	var top, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimPrefix(text, byteOrderMark)))
	if err := decoder.Decode(&top); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, syntaxError(err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, fmt.Errorf("line %d: a second YAML document starts, and ParallelCluster takes one", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err)
	}
	left := MaxValues
	root := &value{written: top.Content[0]}
	if err := root.resolve(&left, 0); err != nil {
		return nil, err
	}
	if !root.get("Scheduling").is(yaml.MappingNode) {
		return nil, fmt.Errorf("line %d: it has no Scheduling section: give the whole configuration, not its path or a part", root.line())
	}
	return &document{text: text, root: root}, nil
}

// syntaxError adds the line, which the library leaves out when it is the first.
func syntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(cause, "mapping values are not allowed") || strings.HasPrefix(cause, "found character") {
		cause = "line 1: " + cause
	}
	if strings.Contains(cause, "cannot start any token") {
		cause += ", such as a tab, @, % or `"
	}
	return errors.New(cause)
}
