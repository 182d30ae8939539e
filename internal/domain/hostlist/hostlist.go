// Package hostlist reads and writes Slurm's host lists, such as "gpu[01-03,07],login".
package hostlist

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The limits of one list.
const (
	MaxHosts      = 1 << 16
	MaxNameLength = 255
)

var (
	errTooMany  = fmt.Errorf("it names more than %d hosts", MaxHosts)
	errTooLong  = fmt.Errorf("a name is longer than %d bytes", MaxNameLength)
	errBrackets = errors.New("its brackets do not pair up")
)

// Expand returns the names in the order written, with their zero padding.
func Expand(list string) ([]string, error) {
	var hosts []string
	for rest := list; rest != ""; {
		var pattern string
		pattern, rest = cutPattern(rest)
		if pattern = strings.TrimSpace(pattern); pattern == "" {
			continue
		}
		names, err := expandPattern(pattern, MaxHosts-len(hosts))
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, names...)
	}
	if len(hosts) == 0 {
		return nil, errors.New("it names no host")
	}
	return hosts, nil
}

// cutPattern cuts at the first comma outside brackets.
func cutPattern(list string) (pattern, rest string) {
	inside := false
	for i := range len(list) {
		switch {
		case list[i] == '[' || list[i] == ']':
			inside = list[i] == '['
		case list[i] == ',' && !inside:
			return list[:i], list[i+1:]
		}
	}
	return list, ""
}

func expandPattern(pattern string, room int) ([]string, error) {
	names := []string{""}
	for pattern != "" {
		var parts []string
		var err error
		if pattern[0] == '[' {
			ranges, rest, closed := strings.Cut(pattern[1:], "]")
			if !closed {
				return nil, errBrackets
			}
			parts, err = expandRanges(ranges)
			pattern = rest
		} else {
			literal, _, _ := strings.Cut(pattern, "[")
			parts, err = []string{literal}, checkLiteral(literal)
			pattern = pattern[len(literal):]
		}
		if err != nil {
			return nil, err
		}
		if names, err = combine(names, parts, room); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func checkLiteral(literal string) error {
	for _, r := range literal {
		switch {
		case r == ']':
			return errBrackets
		case r == '+':
			return errors.New(`it was cut short at "+"`)
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r):
			return fmt.Errorf("%q cannot be part of a host name", r)
		}
	}
	return nil
}

func combine(prefixes, suffixes []string, room int) ([]string, error) {
	if len(suffixes) > room/len(prefixes) {
		return nil, errTooMany
	}
	names := make([]string, 0, len(prefixes)*len(suffixes))
	for _, prefix := range prefixes {
		for _, suffix := range suffixes {
			if len(prefix)+len(suffix) > MaxNameLength {
				return nil, errTooLong
			}
			names = append(names, prefix+suffix)
		}
	}
	return names, nil
}

func expandRanges(ranges string) ([]string, error) {
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		low, high, isRange := strings.Cut(strings.TrimSpace(span), "-")
		if !isRange {
			high = low
		}
		first, errFirst := strconv.ParseUint(low, 10, 63)
		last, errLast := strconv.ParseUint(high, 10, 63)
		switch {
		case errFirst != nil || errLast != nil:
			return nil, fmt.Errorf("%.40q is not a number or a range of numbers", span)
		case len(low) > MaxNameLength:
			return nil, errTooLong
		case last < first:
			return nil, fmt.Errorf("the range %.40q runs backwards", span)
		case last-first >= MaxHosts || len(numbers) >= MaxHosts:
			return nil, errTooMany
		}
		for n := first; n <= last; n++ {
			digits := strconv.FormatUint(n, 10)
			numbers = append(numbers, strings.Repeat("0", max(0, len(low)-len(digits)))+digits)
		}
	}
	return numbers, nil
}

// Stem is a name without the number at its end. Each platform gives the nodes of one group one stem.
func Stem(name string) string { return strings.TrimRight(name, "0123456789") }

// Compress writes a list that expands to the given names, in order of stem and number.
func Compress(names []string) string {
	sorted := slices.SortedFunc(slices.Values(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(Stem(a), Stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	var patterns []string
	for len(sorted) > 0 {
		stem := Stem(sorted[0])
		var numbers []string
		for _, name := range sorted {
			if Stem(name) != stem || name == stem || len(name)-len(stem) > maxDigits {
				break
			}
			numbers = append(numbers, name[len(stem):])
		}
		pattern := sorted[0]
		if len(numbers) > 1 {
			pattern = stem + "[" + joinRanges(numbers) + "]"
		}
		patterns, sorted = append(patterns, pattern), sorted[max(1, len(numbers)):]
	}
	return strings.Join(patterns, ",")
}

// maxDigits is the longest number that a range can always hold.
const maxDigits = 18

func joinRanges(numbers []string) string {
	var ranges []string
	for len(numbers) > 0 {
		first, _ := strconv.Atoi(numbers[0])
		count := 1
		for count < len(numbers) && numbers[count] == fmt.Sprintf("%0*d", len(numbers[0]), first+count) {
			count++
		}
		span := numbers[0]
		if count > 1 {
			span += "-" + numbers[count-1]
		}
		ranges, numbers = append(ranges, span), numbers[count:]
	}
	return strings.Join(ranges, ",")
}
