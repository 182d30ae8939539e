package awssim

import (
	"cmp"
	"slices"
)

// PlacementGroup is one that a test has described. Any other name or id is a cluster placement group.
type PlacementGroup struct {
	Name     string `json:"name" xml:"groupName"`
	Strategy string `json:"strategy" xml:"strategy"`
	// Missing has EC2 say that there is no such group.
	Missing bool `json:"missing" xml:"-"`
}

// AddPlacementGroup describes a placement group, or replaces the one of that name.
func (a *Account) AddPlacementGroup(group PlacementGroup) {
	defer a.lock()()
	a.placementGroups = append(keep(a.placementGroups, func(other PlacementGroup) bool { return other.Name != group.Name }), group)
}

type placementGroupList struct {
	Items []PlacementGroup `xml:"placementGroupSet>item"`
}

func (a *Account) describePlacementGroups(in queryRequest) (out placementGroupList, err error) {
	for _, name := range slices.Concat(in.list("GroupName"), in.list("GroupId")) {
		group, _ := find(a.placementGroups, func(group PlacementGroup) bool { return group.Name == name })
		if group.Missing {
			return out, badRequest("InvalidPlacementGroup.Unknown", "The placement group '%s' is unknown.", name)
		}
		out.Items = append(out.Items, PlacementGroup{Name: name, Strategy: cmp.Or(group.Strategy, "cluster")})
	}
	return out, nil
}
