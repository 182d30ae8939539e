package hostlist

import (
	"slices"
	"strings"
	"testing"
)

var expansions = map[string]string{
	"a1":                "a1",
	"a[01-03,07],b2":    "a01 a02 a03 a07 b2",
	"n[9-11]":           "n9 n10 n11",
	"n[098-100]":        "n098 n099 n100",
	"r[1-2]n[1,3].site": "r1n1.site r1n3.site r2n1.site r2n3.site",
	"q-dy-c5-[1-2], x,": "q-dy-c5-1 q-dy-c5-2 x",
}

var refusals = map[string]string{
	"":                         "no host",
	"a[1-3":                    "brackets",
	"a1]":                      "brackets",
	"a[]":                      "not a number",
	"a[1-[2]]":                 "not a number",
	"a[3-1]":                   "backwards",
	"gpu-dy-p5+":               "cut short",
	"a b":                      "cannot be part",
	"a[0-9223372036854775807]": "more than 65536",
	"a[1-300]b[1-300]":         "more than 65536",
	"a[1-65536],b":             "more than 65536",
	strings.Repeat("n", 256):   "longer than 255",
}

func TestExpand(t *testing.T) {
	for list, want := range expansions {
		if got, err := Expand(list); err != nil || strings.Join(got, " ") != want {
			t.Errorf("Expand(%q) = %q, %v; want %s", list, got, err, want)
		}
	}
	for list, want := range refusals {
		if _, err := Expand(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Expand(%q): error = %v, want %q", list, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for list := range expansions {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		hosts, err := Expand(list)
		if err != nil {
			return
		}
		again, err := Expand(strings.Join(hosts, ","))
		if err != nil || len(hosts) > MaxHosts || !slices.Equal(hosts, again) {
			t.Errorf("%q expands to %d hosts, which expand to %d: %v", list, len(hosts), len(again), err)
		}
	})
}

func TestCompress(t *testing.T) {
	for _, list := range []string{"a", "a1", "gpu[01-03,07],login", "n,n[1,8-11]", "n[9,01-02]", "q-dy-c5-[1-2],q-st-c5-1", "n1,n99999999999999999999"} {
		names, err := Expand(list)
		if err != nil {
			t.Fatal(err)
		}
		slices.Reverse(names)
		if got := Compress(names); got != list {
			t.Errorf("Compress(%q) = %q, want %q", names, got, list)
		}
	}
}
