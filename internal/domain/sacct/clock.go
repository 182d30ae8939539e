package sacct

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Times outside 1973 to 2200 are some other kind of number.
const (
	earliestTime = 100_000_000
	latestTime   = 7_258_118_400
)

var (
	// errDayFirst asks for a second reading, with the day before the month.
	errDayFirst = errors.New("the day comes before the month")
	errTime     = errors.New("expected a date with its time, such as 2026-01-05T08:00:00, or seconds since 1970")

	// dayAndMonth matches the dates whose order only the whole file can tell.
	dayAndMonth = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)\b(.*)$`)
	layouts     = timeLayouts()
)

func timeLayouts() []string {
	all := []string{time.ANSIC, time.UnixDate, time.RFC1123Z, time.RFC1123, "20060102T150405", "20060102150405"}
	for _, date := range []string{
		"2006-1-2T", "2006-1-2 ", "2006-1-2, ", "2006-1-2-", "2006/1/2 ", "2006.1.2 ", "2.1.2006 ", "2.1.2006, ", "2.1.06 ",
		"2 Jan 2006 ", "2-Jan-2006 ", "2-Jan-06 ", "2 January 2006 ", "Jan 2 2006 ", "Jan 2, 2006 ", "Jan 2, 2006, ", "January 2, 2006 ",
	} {
		for _, clock := range []string{
			"15:04:05", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z0700", "15:04:05 Z07:00", "15:04:05 UTC",
			"15:04", "3:04:05 PM", "3:04 PM", "3:04:05 pm", "3:04 pm",
		} {
			all = append(all, date+clock)
		}
	}
	return all
}

// clock reads the times of one file. A time without a zone is taken as UTC.
type clock struct {
	// line is where the reader is.
	line int
	// layout is the one that fitted last.
	layout string

	dayFirst    bool
	orderProven bool
	doubt       error
}

// parse returns a Unix time, or 0 for none.
func (c *clock) parse(text string) (int64, error) {
	if isUnset(text) || text == "0" {
		return 0, nil
	}
	seconds, err := c.parseAnyForm(text)
	if err == nil && (seconds < earliestTime || seconds > latestTime) {
		return 0, errTime
	}
	return seconds, err
}

func (c *clock) parseAnyForm(text string) (int64, error) {
	if t, err := time.Parse(time.RFC3339, text+"Z"); err == nil {
		return t.Unix(), nil
	}
	if seconds, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64); err == nil && seconds <= latestTime {
		return seconds, nil
	}
	if parts := dayAndMonth.FindStringSubmatch(text); parts != nil {
		var err error
		if text, err = c.yearFirst(parts); err != nil {
			return 0, err
		}
	}
	text = strings.Join(strings.Fields(text), " ")
	// In UTC, since time.Parse would read a zone's abbreviation by the zone of whoever runs the plan.
	if t, err := time.ParseInLocation(c.layout, text, time.UTC); err == nil {
		return t.Unix(), nil
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			c.layout = layout
			return t.Unix(), nil
		}
	}
	return 0, errTime
}

// yearFirst rewrites a match of dayAndMonth, and notes what it shows of the file's order.
func (c *clock) yearFirst(parts []string) (string, error) {
	const months = 12
	month, _ := strconv.Atoi(parts[1])
	day, _ := strconv.Atoi(parts[2])
	year := parts[3]
	if len(year) == 2 {
		year = "20" + year
	}
	if c.dayFirst {
		month, day = day, month
	}
	switch {
	case month > months && c.orderProven:
		return "", errors.New("other rows have day and month the other way round")
	case month > months:
		return "", errDayFirst
	case day > months:
		c.orderProven = true
	case day != month && c.doubt == nil:
		c.doubt = atLine(c.line, fmt.Errorf("%q can be day/month or month/day, and no row tells which: "+
			"write dates as 2026-01-05T08:00:00", parts[0]))
	}
	return fmt.Sprintf("%s-%d-%d%s", year, month, day, parts[4]), nil
}

// checkOrder refuses a file whose dates can be read both ways.
func (c *clock) checkOrder() error {
	if c.orderProven {
		return nil
	}
	return c.doubt
}
