package sacct

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// headerSearchLines is how far down a file its header may be.
const headerSearchLines = 50

var errLongRow = fmt.Errorf("the row is longer than %d MiB", MaxRowBytes>>20)

// table reads rows that pipes, tabs, semicolons or commas divide.
type table struct {
	*header
	lines *bufio.Scanner
	line  int
	cells []string
	dates *clock
	jobs  *builder
	steps steps
}

func readTable(text io.Reader, dates *clock, jobs *builder) error {
	t := &table{lines: bufio.NewScanner(text), dates: dates, jobs: jobs, steps: steps{unproven: map[string]stepRow{}}}
	t.lines.Buffer(nil, MaxRowBytes)
	err := t.readRows()
	// A failed read explains whatever else went wrong.
	switch failed := t.lines.Err(); {
	case errors.Is(failed, bufio.ErrTooLong):
		return atLine(t.line+1, errLongRow)
	case failed != nil:
		return atLine(t.line, failed)
	}
	return err
}

func (t *table) readRows() error {
	for text, more := t.next(); more; text, more = t.next() {
		start := t.line
		t.dates.line = start
		if err := t.readRow(text); err != nil {
			return atLine(start, err)
		}
		if t.header == nil && t.line >= headerSearchLines {
			break
		}
	}
	if t.line == 0 {
		return errors.New("the file is empty: sacct writes nothing when accounting is off")
	}
	if t.header == nil {
		return atLine(1, fmt.Errorf("no header with JobID, Start, End and NodeList is in the first %d lines: export without -n", headerSearchLines))
	}
	return cmp.Or(t.steps.checkJobs(t.jobs.export.Jobs), t.dates.checkOrder())
}

func (t *table) next() (string, bool) {
	if !t.lines.Scan() {
		return "", false
	}
	t.line++
	return t.lines.Text(), true
}

func (t *table) readRow(text string) error {
	if strings.Trim(text, "|,;\" \t\r\x1a") == "" {
		return nil
	}
	// Files that were joined repeat the header, perhaps with other columns.
	if t.header == nil || !strings.ContainsFunc(text, unicode.IsDigit) {
		found, err := parseHeader(text)
		if found != nil || err != nil {
			t.header = found
			return err
		}
	}
	if t.header == nil && (strings.TrimSpace(text) == "{" || strings.HasPrefix(text, `{"`)) {
		return errors.New("JSON starts here: remove the text before it")
	}
	if t.header == nil || t.isStray(text) {
		t.jobs.skip(SkipNotAJob, text)
		return nil
	}
	if err := t.split(text); err != nil {
		return err
	}
	return t.addJob()
}

// isStray is true of a comment, a footer, and a line of free text that spills out of the first or the last column.
func (t *table) isStray(text string) bool {
	opensWithText := slices.Contains(t.freeText, 0)
	switch {
	case text[0] == '#' && !opensWithText:
		return true
	case strings.Contains(text, t.separator):
		return false
	case t.separator == "|":
		return !startsWithDigit(text) || opensWithText || slices.Contains(t.freeText, t.width-1)
	}
	return !startsWithDigit(text) && !leavesQuoteOpen(text)
}

func leavesQuoteOpen(text string) bool { return strings.Count(text, `"`)%2 == 1 }

// split fills cells, and reads on while a cell holds a line break.
func (t *table) split(text string) error {
	const maxLines = 200
	for lines := 1; ; lines++ {
		whole := t.splitOnce(text)
		if whole || lines == maxLines {
			break
		}
		more, ok := t.next()
		if !ok {
			break
		}
		if t.separator == "|" && strings.Count(more, "|") >= t.width-1 { // It is the next row, and not the rest of this one.
			return t.cutShort()
		}
		if text += "\n" + more; len(text) > MaxRowBytes {
			return errLongRow
		}
	}
	return t.fitWidth()
}

func (t *table) splitOnce(text string) (whole bool) {
	if t.separator == "|" || !strings.Contains(text, `"`) {
		t.cells = slices.AppendSeq(t.cells[:0], strings.SplitSeq(text, t.separator))
		return t.separator != "|" || len(t.freeText) == 0 || len(t.cells) >= t.width
	}
	quoted := csv.NewReader(bufio.NewReaderSize(strings.NewReader(text), len(text)))
	quoted.Comma, quoted.LazyQuotes, quoted.TrimLeadingSpace = rune(t.separator[0]), true, t.separator != "\t"
	t.cells, _ = quoted.Read() // With lazy quotes a fault shows as a wrong number of cells.
	return len(t.cells) >= t.width || !leavesQuoteOpen(text)
}

func (t *table) fitWidth() error {
	count := len(t.cells)
	if count == t.width {
		return nil
	}
	if count > t.width {
		var certain bool
		if t.cells, certain = t.dropSurplus(t.cells); certain || strings.TrimSpace(strings.Join(t.cells[t.width:], "")) == "" {
			return nil
		}
		return fmt.Errorf("the row has %d cells and the header %d, so some value holds an unquoted %q: "+
			"export with -P, and leave out free text such as JobName", count, t.width, t.separator)
	}
	if count > slices.Max(t.position[:]) && count == t.width-1 {
		return nil
	}
	return t.cutShort()
}

func (t *table) cutShort() error {
	return fmt.Errorf("the row has %d cells and the header %d: the file may be cut short", len(t.cells), t.width)
}

// cell returns the first of the columns that has a value.
func (t *table) cell(columns ...column) (column, string) {
	for _, c := range columns {
		if !t.has(c) {
			continue
		}
		text := strings.TrimSpace(t.cells[t.position[c]])
		if text = strings.Trim(text, `"'`); text != "" {
			return c, text
		}
	}
	return columns[0], ""
}

func (t *table) text(columns ...column) string {
	_, text := t.cell(columns...)
	return text
}

// parse converts a cell, and keeps the first fault of a row in failed.
func parse[T any](t *table, failed *error, convert func(string) (T, error), columns ...column) T {
	c, text := t.cell(columns...)
	value, err := convert(text)
	if err != nil && *failed == nil {
		*failed = fmt.Errorf("%s is %.60q: %w", columnNames[c], text, err)
	}
	return value
}

func (t *table) addJob() error {
	id := t.text(colJobID, colJobIDRaw)
	switch {
	case !startsWithDigit(id) && !startsWithDigit(t.text(colStart)):
		t.jobs.skip(SkipNotAJob, t.cells[0])
		return nil
	case !startsWithDigit(id):
		return fmt.Errorf("JobID is %.60q, which is not a job's id", id)
	}
	isStep, err := t.steps.isStep(id, t.dates.line)
	if err != nil {
		return err
	}
	if isStep {
		t.jobs.skip(SkipStep, id)
		return nil
	}
	r := record{nodeList: t.text(colNodeList)}
	r.setState(t.text(colState))
	r.ID, r.Partition = id, t.text(colPartition)
	r.Submit = parse(t, &err, t.dates.parse, colSubmit).unix
	start, end := parse(t, &err, t.dates.parse, colStart), parse(t, &err, t.dates.parse, colEnd)
	r.Start, r.startZone, r.End, r.endZone = start.unix, start.zone, end.unix, end.zone
	r.suspended = parse(t, &err, parseElapsed, colSuspended)
	if r.elapsed = parse(t, &err, parseElapsed, colElapsed); r.elapsed < 0 && t.text(colElapsedRaw) != "" {
		r.elapsed = parse(t, &err, parseCount, colElapsedRaw)
	}
	r.Limit = parse(t, &err, parseLimit, colTimelimit, colTimelimitRaw)
	r.Size = parse(t, &err, parseTRES, colAllocTRES).size()
	// A request is only what a user typed, so one that makes no sense counts as not known.
	if asked, failed := parseTRES(t.text(colReqTRES)); failed == nil {
		r.Asked = asked.size()
	}
	if r.CPUs == 0 {
		r.CPUs = parse(t, &err, parseCount, colNCPUS, colAllocCPUS)
	}
	if err != nil {
		return err
	}
	return t.jobs.add(r)
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }
