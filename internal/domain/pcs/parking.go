package pcs

import (
	"fmt"
	"regexp"
	"strings"
)

// This file maps between a group's desired form, which its user configured, and its remote form, which PCS has.
// A group that is configured with CAPACITY_BLOCK has one of four remote forms:
//
//	direct    its own template targets a block
//	linked    it runs on a copy of its template that targets a block
//	deferred  it is linked, and an edit that does not fit that block waits in tags for the next one
//	parked    it has no block: ONDEMAND with both counts 0, and the counts it wants in a tag
//
// None of them can launch an On-Demand instance.

// TemplateCopy describes one version of the provider's copy of a group's template.
type TemplateCopy struct {
	Base TemplateRef
	// ReservationID is empty in a copy that takes a dead block out of the base.
	ReservationID string
	InstanceType  string
}

const copyPrefix = "hpc-block-"

// CopyName is the name of a group's copy. A group has at most one, so that it
// can always be found again, whatever failed before.
func CopyName(groupID string) string { return copyPrefix + groupID }

// Exists reports whether c describes a copy.
func (c TemplateCopy) Exists() bool { return c != TemplateCopy{} }

// Description goes on the copy's version. It is the record of the base, written in the same call as the data.
func (c TemplateCopy) Description() string {
	if c.ReservationID == "" {
		return "Copy of " + c.Base.String()
	}
	return "Copy of " + c.Base.String() + " for " + c.ReservationID
}

var descriptionPattern = regexp.MustCompile(`^Copy of (lt-\w+):(\d+)(?: for (\S+))?$`)

// AsCopy reads a template version as the copy of a group's. A version that someone else added is none.
func (t Template) AsCopy(groupID string) TemplateCopy {
	match := descriptionPattern.FindStringSubmatch(t.Description)
	if t.Name != CopyName(groupID) || match == nil || match[3] != t.ReservationID {
		return TemplateCopy{}
	}
	found := TemplateCopy{Base: TemplateRef{ID: match[1], Version: match[2]}, ReservationID: t.ReservationID}
	if found.ReservationID != "" {
		found.InstanceType = t.InstanceType
	}
	return found
}

// WithPurchaseOptionTag marks the group as this provider's, configured with its present purchase option.
func (g Group) WithPurchaseOptionTag() Group {
	g.Tags = g.Tags.with(tagPurchaseOption, string(g.PurchaseOption))
	return g
}

// AssociatedBlock is the block that an association gave the group, even if the link has since broken.
func (g Group) AssociatedBlock() string {
	if g.Linked() {
		return g.Copy.ReservationID
	}
	return g.Tags.BlockID()
}

// Associated records an association or, with empty arguments, its end.
func (g Group) Associated(owner, reservationID string) Group {
	g.Tags = g.Tags.with(tagBlockOwner, owner).with(tagBlockID, reservationID)
	return g
}

// Linked reports whether the group launches into a block through its copy.
func (g Group) Linked() bool { return g.PurchaseOption == CapacityBlock && g.Copy.ReservationID != "" }

// Parked reports whether the group waits for a block.
func (g Group) Parked() bool {
	return g.HasParkedCounts() && (g.Tags.PurchaseOption() == "" || g.Tags.PurchaseOption() == CapacityBlock)
}

// HasParkedCounts is Parked, but also holds halfway into or out of parking, while the tag names another purchase option.
func (g Group) HasParkedCounts() bool {
	_, _, wants := g.wantedCounts()
	return wants && g.PurchaseOption == OnDemand && g.Min == 0 && g.Max == 0
}

// HasDeferredEdit reports whether an edit waits for the group's association.
func (g Group) HasDeferredEdit() bool {
	return g.Linked() && !g.RunsOn(g.Desired().Capacity)
}

// RunsOn reports whether a desired capacity is the one in effect.
func (g Group) RunsOn(desired Capacity) bool { return desired.SameCapacity(g.onBase().Capacity) }

// MayHaveCopy reports whether the group's template needs a look before its desired form can be told.
func (g Group) MayHaveCopy() bool {
	// The wanted counts outlast the copy of a group that stops being parked, however that fails.
	return g.PurchaseOption == CapacityBlock || g.Tags[tagWantedCounts] != "" || g.Tags.BlockOwner() != ""
}

// KeepsCopy reports whether the group's copy, if it has one, is still needed.
func (g Group) KeepsCopy() bool { return g.Copy.Exists() || g.Tags.BlockOwner() != "" }

func (g Group) wantedCounts() (least, most int, ok bool) {
	_, err := fmt.Sscanf(g.Tags[tagWantedCounts], "min=%d max=%d", &least, &most)
	return least, most, err == nil && least >= 0 && most >= least
}

func (g Group) onBase() Group {
	if g.Copy.Exists() {
		g.Template, g.Copy = g.Copy.Base, TemplateCopy{}
	}
	return g
}

// Desired turns a group's remote form into the form that its user would configure.
func (g Group) Desired() Group {
	desired := g.onBase()
	desired.Tags = withoutWanted(g.Tags)
	least, most, wants := g.wantedCounts()
	if g.Parked() {
		desired.PurchaseOption, desired.Min, desired.Max = CapacityBlock, least, most
	}
	id, version, hasTemplate := strings.Cut(g.Tags[tagWantedTemplate], ":")
	if subnets := strings.Fields(g.Tags[tagWantedSubnets]); g.Linked() && wants && hasTemplate && len(subnets) > 0 {
		desired.Capacity = Capacity{Min: least, Max: most, SubnetIDs: subnets, Template: TemplateRef{ID: id, Version: version}}
	}
	return desired
}

func withoutWanted(tags Tags) Tags {
	return tags.with(tagWantedCounts, "").with(tagWantedSubnets, "").with(tagWantedTemplate, "")
}

func (g Group) tagsWithWantedCounts() Tags {
	return g.Tags.with(tagWantedCounts, fmt.Sprintf("min=%d max=%d", g.Min, g.Max))
}

// Park returns the remote form of a desired group with no block. Template is the desired one.
func (g Group) Park(template Template) Group {
	g.Tags = g.tagsWithWantedCounts()
	g.PurchaseOption, g.SpotStrategy, g.Min, g.Max = OnDemand, "", 0, 0
	if template.TargetsBlock() {
		g.Copy = TemplateCopy{Base: template.Ref}
	}
	return g
}

// Link returns the remote form of a desired group on a block.
func (g Group) Link(block Reservation) Group {
	g.PurchaseOption, g.SpotStrategy = CapacityBlock, ""
	g.Copy = TemplateCopy{Base: g.Template, ReservationID: block.ID, InstanceType: block.InstanceType}
	return g
}

// DeferEdit returns the remote form of a desired group while its capacity waits for another block.
func (g Group) DeferEdit(linked Group) Group {
	g.Tags = g.tagsWithWantedCounts().with(tagWantedSubnets, strings.Join(g.SubnetIDs, " ")).with(tagWantedTemplate, g.Template.String())
	g.Capacity, g.Copy = linked.Capacity, linked.Copy
	return g
}
