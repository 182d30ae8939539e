package awssim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Params are members in the flat form of AWS's query protocol, with lists
// counted from 1: {"NetworkInterface.1.DeviceIndex": "0"}.
type Params map[string]string

// under returns the members inside a structure or a list.
func (p Params) under(member string) Params {
	inside := Params{}
	for key, value := range p {
		if rest, ok := strings.CutPrefix(key, member+"."); ok {
			inside[rest] = value
		}
	}
	return inside
}

func (p Params) has(member string) bool { return p[member] != "" || len(p.under(member)) > 0 }

// members lists the first segments of the keys: names in order of the alphabet, indexes in order of size.
func (p Params) members() []string {
	seen := map[string]bool{}
	for key := range p {
		first, _, _ := strings.Cut(key, ".")
		seen[first] = true
	}
	return slices.SortedFunc(maps.Keys(seen), func(a, b string) int {
		i, _ := strconv.Atoi(a)
		j, _ := strconv.Atoi(b)
		return cmp.Or(cmp.Compare(i, j), cmp.Compare(a, b))
	})
}

func (p Params) list(member string) []string {
	items := p.under(member)
	return each(items.members(), func(index string) string { return items[index] })
}

func (p Params) objects(member string) []Params {
	items := p.under(member)
	return each(items.members(), items.under)
}

func (p Params) tags(member string) Tags {
	tags := Tags{}
	for _, tag := range p.objects(member) {
		tags[tag["Key"]] = tag["Value"]
	}
	return tags
}

// With returns a copy with these members set, or removed where the value is "".
func (p Params) With(changes Params) Params {
	changed := Params{}
	maps.Copy(changed, p)
	for key, value := range changes {
		changed[key] = value
		if value == "" {
			delete(changed, key)
		}
	}
	return changed
}
