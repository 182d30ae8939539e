package awssim

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// attributes are what one item offers to EC2's filters, by filter name.
type attributes map[string][]string

func (at attributes) withTags(tags Tags) attributes {
	at["tag-key"] = slices.Collect(maps.Keys(tags))
	for key, value := range tags {
		at["tag:"+key] = []string{value}
	}
	return at
}

// A describable is an item of a Describe reply. Its zero value names the filters that exist.
type describable interface{ attributes() attributes }

// describe filters items and cuts out a page. MaxResults must lie between fewest and most.
func describe[T describable](a *Account, in queryRequest, items []T, fewest, most int) ([]T, string, error) {
	var zero T
	known := zero.attributes()
	for _, filter := range in.objects("Filter") {
		name := filter["Name"]
		_, exists := known[name]
		if _, taggable := known["tag-key"]; !exists && (!taggable || !strings.HasPrefix(name, "tag:")) {
			return nil, "", badRequest("InvalidParameterValue", "The filter '%s' is invalid", name)
		}
		pattern, err := wildcards(filter.list("Value"))
		if err != nil {
			return nil, "", badRequest("InvalidParameterValue", "The values of the filter '%s' are invalid", name)
		}
		items = keep(items, func(item T) bool { return slices.ContainsFunc(item.attributes()[name], pattern.MatchString) })
	}

	size := most
	if text, given := in.Params["MaxResults"]; given {
		var err error
		if size, err = strconv.Atoi(text); err != nil || size < fewest || size > most {
			return nil, "", badRequest("InvalidParameterValue", "MaxResults must be from %d to %d.", fewest, most)
		}
	}
	part, next, ok := page(items, in.Params["NextToken"], min(size, a.limits.PageSize))
	if !ok {
		return nil, "", badRequest("InvalidPaginationToken", "The pagination token is not valid.")
	}
	return part, next, nil
}

// filterSyntax turns a quoted filter value into a pattern: * and ? are wildcards unless a backslash precedes them.
var filterSyntax = strings.NewReplacer(`\\\\`, `\\`, `\\\*`, `\*`, `\\\?`, `\?`, `\*`, `.*`, `\?`, `.?`)

func wildcards(values []string) (*regexp.Regexp, error) {
	patterns := each(values, func(value string) string { return filterSyntax.Replace(regexp.QuoteMeta(value)) })
	return regexp.Compile(`(?s)^(` + strings.Join(patterns, "|") + `)$`)
}

// only keeps the items with the given ids, or all if there are none. An unknown id is an error with this code.
func only[T any](items []T, ids []string, idOf func(T) string, code string) ([]T, error) {
	if len(ids) == 0 {
		return items, nil
	}
	for _, id := range ids {
		if !slices.ContainsFunc(items, func(item T) bool { return idOf(item) == id }) {
			return nil, badRequest(code, "'%s' does not exist.", id)
		}
	}
	return keep(items, func(item T) bool { return slices.Contains(ids, idOf(item)) }), nil
}
