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
	// keywords marks a value whose letter case has no meaning.
	keywords bool
}

var (
	anyText    = form{wants: "one line of text", accepts: func(string) bool { return true }}
	yesOrNo    = oneOf("YES", "NO")
	boolean    = form{wants: "yes or no", accepts: oneOf("yes", "no", "true", "false", "1", "0").accepts, keywords: true}
	count      = integer(0, math.MaxUint32)
	labels     = matching("a comma-separated list without spaces", `[^,\s]+(,[^,\s]+)*`)
	program    = matching("an absolute path", `/.+`)
	percentage = matching("a percentage, as a number", `\d+(\.\d+)?`)
	retention  = matching("a number, with hours, days or months after it if need be", `(?i)\d+[a-z]*|none`)
	overtime   = form{wants: "minutes up to 65533, or UNLIMITED", keywords: true, accepts: func(value string) bool {
		return integer(0, 65533).accepts(value) || oneOf("UNLIMITED", "INFINITE").accepts(value)
	}}
	duration = form{wants: "a time as m, m:s, h:m:s, d-h, d-h:m or d-h:m:s, or UNLIMITED", keywords: true, accepts: func(value string) bool {
		_, ok := walltime.ParseSlurm(value)
		return ok || value == "-1"
	}}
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

func integer(least, most uint64) form {
	wants := fmt.Sprintf("a whole number from %d to %d", least, most)
	if most == math.MaxUint32 {
		wants = fmt.Sprintf("a whole number, at least %d", least)
	}
	return form{wants: wants, accepts: func(value string) bool {
		n, err := strconv.ParseUint(value, 10, 64)
		return err == nil && n >= least && n <= most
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
		return !slices.ContainsFunc(items(value), func(item string) bool { return !word.accepts(item) })
	}}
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
