package slurm

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

// form is the syntax of a value.
type form struct {
	// wants completes "It takes ...".
	wants   string
	accepts func(value string) bool
	// tolerates, if set, finds other values on which Slurm starts, though it ignores or misreads them.
	tolerates func(value string) bool
	// keywords marks a value whose letter case has no meaning.
	keywords bool
}

func (f form) starts(value string) bool {
	return f.accepts(value) || f.tolerates != nil && f.tolerates(value)
}

// or also tolerates what matches a pattern.
func (f form) or(pattern string) form {
	before, more := f, matching("", pattern)
	f.tolerates = func(value string) bool { return before.starts(value) || more.accepts(value) }
	return f
}

// orAnything is for a value that Slurm never refuses.
func (f form) orAnything() form { return f.or(".*") }

var booleans = []string{"yes", "no", "true", "false", "up", "down", "1", "0"}

var (
	anyText    = form{wants: "one line of text", accepts: func(string) bool { return true }}
	boolean    = form{wants: "yes or no", accepts: oneOf(booleans...).accepts, keywords: true}
	number16   = number(16, 0, math.MaxUint16)
	number32   = number(32, 0, math.MaxUint32)
	number64   = number(64, 0, math.MaxUint64)
	labels     = matching("a comma-separated list without spaces", `[^,\s]+(,[^,\s]+)*`).orAnything()
	program    = matching("an absolute path", `/.+`).orAnything()
	percentage = matching("a percentage, as a number", `(\d+\.?\d*|\.\d+)([eE]\d+)?`).or(`(?i)[-+][\d.]+|UNLIMITED|INFINITE`)
	retention  = matching("a number of months, or one with hours, days or months after it", `(?i)\d+(h|ho|hou|hours?|d|da|days?|m|mo|mon|mont|months?)?`)
	duration   = form{wants: "a time as m, m:s, h:m:s, d-h, d-h:m or d-h:m:s, or UNLIMITED", keywords: true, accepts: func(value string) bool {
		_, ok := walltime.ParseSlurm(value)
		return ok || value == "-1"
	}}.or(`\d+-`)
	period = form{wants: "a time above zero, as m, m:s, h:m:s, d-h, d-h:m or d-h:m:s", accepts: func(value string) bool {
		length, ok := walltime.ParseSlurm(value)
		return ok && length > 0 && length != walltime.Unlimited
	}}.or(`0*[1-9]\d*-`)
	idList = form{wants: "numbers and ranges, such as 0,2-5", accepts: func(value string) bool {
		_, ok := parseIDs(value)
		return ok
	}}
	gresList = form{wants: "a comma-separated list of name[:type]:count", accepts: func(value string) bool {
		_, ok := parseGresEntries(value)
		return ok
	}}
)

func matching(wants, pattern string) form {
	return form{wants: wants, accepts: regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString}
}

// decimal is for a number that PCS reads itself.
func decimal(least, most uint64) form {
	return form{wants: fmt.Sprintf("a whole number from %d to %d", least, most), accepts: func(value string) bool {
		n, err := strconv.ParseUint(value, 10, 64)
		return err == nil && n >= least && n <= most
	}}
}

var (
	numberSyntax = regexp.MustCompile(`(?i)^\+?(0x[\da-f]+|\d+)(k?)$`)
	looksOctal   = regexp.MustCompile(`^\+?0+[1-9]\d`)
)

// parseNumber reads an unsigned number of some width as Slurm does: in C's notation, with a k for 1024 unless it has
// only 16 bits, and with UNLIMITED for the largest.
func parseNumber(value string, bits int) (uint64, bool) {
	largest := uint64(math.MaxUint64) >> (64 - bits)
	if strings.EqualFold(value, "UNLIMITED") || strings.EqualFold(value, "INFINITE") {
		return largest, true
	}
	match := numberSyntax.FindStringSubmatch(value)
	if match == nil {
		return 0, false
	}
	n, err := strconv.ParseUint(match[1], 0, bits)
	if match[2] == "" {
		return n, err == nil
	}
	return n * 1024, err == nil && bits > 16 && n <= largest/1024
}

// number tolerates all that Slurm can read into that many bits, and accepts what is within bounds.
func number(bits int, least, most uint64) form {
	f := boundedNumber(bits, least, most)
	f.tolerates = boundedNumber(bits, 0, math.MaxUint64).tolerates
	return f
}

// boundedNumber is for a number that Slurm or PCS refuses beyond its bounds.
func boundedNumber(bits int, least, most uint64) form {
	wants := fmt.Sprintf("a whole number from %d to %d", least, most)
	if most >= math.MaxUint32 {
		wants = fmt.Sprintf("a whole number, at least %d", least)
	}
	inBounds := func(value string) bool {
		n, ok := parseNumber(value, bits)
		return ok && n >= least && n <= most
	}
	return form{wants: wants + ", with no leading zero", tolerates: inBounds, accepts: func(value string) bool {
		return inBounds(value) && !looksOctal.MatchString(value)
	}}
}

func oneOf(words ...string) form {
	return form{wants: "one of " + strings.Join(words, ", "), keywords: true, accepts: func(value string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, value) })
	}}
}

func listOf(words ...string) form {
	word := oneOf(words...)
	return form{wants: "any of " + strings.Join(words, ", ") + ", separated by commas", keywords: true, accepts: func(value string) bool {
		return every(value, word.accepts)
	}}
}

// every tests the items of a list. Like Slurm, it skips those that are empty.
func every(list string, holds func(item string) bool) bool {
	return !slices.ContainsFunc(items(list), func(item string) bool { return item != "" && !holds(item) })
}

// countOf counts the items of a list that are among some words.
func countOf(list string, words ...string) int {
	isWord := oneOf(words...).accepts
	return len(slices.DeleteFunc(items(list), func(item string) bool { return !isWord(item) }))
}

// maxID bounds what a list of core or device numbers can expand to.
const maxID = 65535

// parseIDs expands a list such as "0,2-5".
func parseIDs(value string) ([]int, bool) {
	var ids []int
	for _, item := range items(value) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(to, 10, 16)
		if firstErr != nil || lastErr != nil || first > last || len(ids) > maxID {
			return nil, false
		}
		for id := int(first); id <= int(last); id++ {
			ids = append(ids, id)
		}
	}
	return ids, len(ids) > 0
}
