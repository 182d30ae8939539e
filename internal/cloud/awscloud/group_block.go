package awscloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// remoteForm decides what to send to PCS for a desired group: the group as it is, or linked, parked, or with its edit deferred.
func (c *Client) remoteForm(ctx context.Context, desired, remote pcs.Group) (pcs.Group, error) {
	// An edit that leaves the capacity alone leaves the group's block alone too, whatever has become of either.
	if desired.PurchaseOption == pcs.CapacityBlock && remote.PurchaseOption == pcs.CapacityBlock && remote.RunsOn(desired.Capacity) {
		desired.Capacity, desired.Copy = remote.Capacity, remote.Copy
		return desired, nil
	}
	// Whether PCS takes an alias is not documented, and it would not follow one anyway.
	resolves := desired.Template.IsAlias() && desired.Template != remote.Template
	if desired.PurchaseOption != pcs.CapacityBlock && !resolves {
		return desired, nil
	}
	if desired.Template != remote.Desired().Template {
		c.AwaitTemplate(ctx, desired.Template)
	}
	template, err := c.requireTemplate(ctx, desired.Template)
	if err != nil {
		return pcs.Group{}, err
	}
	if resolves {
		desired.Template = template.Ref
	}
	switch {
	case desired.PurchaseOption != pcs.CapacityBlock:
		return desired, nil
	case remote.AssociatedBlock() != "":
		return c.associatedForm(ctx, desired, remote, template)
	case template.TargetsBlock() || template.ReservationID != "":
		return desired, nil
	default:
		return desired.Park(template), nil
	}
}

// associatedForm keeps a group on its block. A group updates before its
// association, so in a rollover it meets the old block, which it may not fit.
func (c *Client) associatedForm(ctx context.Context, desired, remote pcs.Group, template pcs.Template) (pcs.Group, error) {
	block, err := c.fetchReservation(ctx, remote.AssociatedBlock())
	if err != nil {
		return pcs.Group{}, err
	}
	desired.Template = template.Ref
	switch {
	case remote.Linked() && remote.RunsOn(desired.Capacity):
		desired.Copy = remote.Copy
		return desired, nil
	case remote.Linked() && block.State == pcs.StateGone:
		return desired.DeferEdit(remote), nil
	case block.Dead():
		return desired.Park(template), nil
	}
	subnets, err := c.Subnets(ctx, desired.SubnetIDs)
	if err != nil {
		return pcs.Group{}, err
	}
	link := pcs.LinkFacts{Block: fact.Is(block), Max: fact.Is(desired.Max), Subnets: fact.Is(subnets), Template: fact.Is(template)}
	switch {
	case link.Fits():
		return desired.Link(block), nil
	case remote.Linked():
		return desired.DeferEdit(remote), nil
	default:
		return desired.Park(template), nil
	}
}

// deadBlockOf returns the block that an update would leave a group on, if it is dead: PCS may refuse any
// update that names one. It passes over a block that is new to a group with capacity, which a typing mistake must not park.
func (c *Client) deadBlockOf(ctx context.Context, remote, next pcs.Group) (pcs.Reservation, error) {
	// A group that is another tool's and has no association is not ours to park.
	if next.PurchaseOption != pcs.CapacityBlock || !next.Linked() && next.Tags.PurchaseOption() != pcs.CapacityBlock {
		return pcs.Reservation{}, nil
	}
	id, err := c.targetOf(ctx, next)
	if err != nil || id == "" {
		return pcs.Reservation{}, err
	}
	if present, err := c.targetOf(ctx, remote); err != nil || present != id && remote.Max > 0 {
		return pcs.Reservation{}, err
	}
	if block, err := c.fetchReservation(ctx, id); err != nil || block.Dead() {
		return block, err
	}
	return pcs.Reservation{}, nil
}

// targetOf is the reservation that a group in its remote form launches into, if any.
func (c *Client) targetOf(ctx context.Context, group pcs.Group) (string, error) {
	if group.Copy.Exists() || !group.Template.Exists() {
		return group.Copy.ReservationID, nil
	}
	template, err := c.Template(ctx, group.Template)
	return template.ReservationID, err
}

func (c *Client) park(ctx context.Context, group pcs.Group) (pcs.Group, error) {
	desired := group.Desired()
	template, err := c.requireTemplate(ctx, desired.Template)
	return desired.Park(template), err
}

// Association is one resource's claim to link a group to a block.
type Association struct {
	// Group is given by ids.
	Group         pcs.Ref
	Owner         string
	ReservationID string
}

var errContested = errors.New("the group has another association")

// Link points a group at a block: template, purchase option and counts in one
// update. On a dead block it only records the claim, and the group stays as it is.
//
// Admit sees the group under its lock, and may refuse. If contested is set, the
// group has another association, on another live block, that has not gone away.
func (c *Client) Link(ctx context.Context, link Association, admit func(remote pcs.Group, contested bool) error) error {
	block, err := c.fetchReservation(ctx, link.ReservationID)
	if err != nil {
		return err
	}
	start := time.Now()
	return poll.Until(ctx, func() error {
		return c.editRemoteGroup(ctx, link.Group, func(remote pcs.Group) (pcs.Group, error) {
			contested, err := c.contested(ctx, remote, link)
			if contested && c.deletes.mayFollow(start) {
				return remote, poll.NotYet("%w", errContested)
			}
			if err == nil {
				err = admit(remote, contested)
			}
			if err != nil || block.Dead() {
				return remote.Associated(link.Owner, block.ID), err
			}
			desired, _, err := c.desiredOnBase(ctx, remote, pcs.Template.TargetsBlock)
			return desired.Link(block).Associated(link.Owner, block.ID), err
		})
	})
}

func (c *Client) contested(ctx context.Context, remote pcs.Group, link Association) (bool, error) {
	if owner := remote.Tags.BlockOwner(); owner == "" || owner == link.Owner || !remote.Linked() || remote.AssociatedBlock() == link.ReservationID {
		return false, nil
	}
	block, err := c.fetchReservation(ctx, remote.AssociatedBlock())
	return err == nil && !block.Dead(), err
}

// Unlink parks a group and deletes its copy, unless another association has taken the group over.
// If the group is gone, it deletes the copy and gives ErrNotFound.
func (c *Client) Unlink(ctx context.Context, link Association) error {
	err := c.editRemoteGroup(ctx, link.Group, func(remote pcs.Group) (pcs.Group, error) {
		if owner := remote.Tags.BlockOwner(); owner != "" && owner != link.Owner {
			return remote, nil
		}
		released := remote.Associated("", "")
		if !remote.Template.Exists() {
			return released, nil
		}
		// A group that someone has pointed at another template is left as they wanted it.
		if template, err := c.Template(ctx, remote.Template); err != nil || template.Name != pcs.CopyName(remote.ID) {
			return released, err
		}
		desired, base, err := c.desiredOnBase(ctx, released, func(pcs.Template) bool { return false })
		configured := remote.Tags.PurchaseOption()
		if configured != "" && configured != pcs.CapacityBlock && remote.PurchaseOption != pcs.CapacityBlock {
			return desired, err
		}
		return desired.Park(base), err
	})
	if errors.Is(err, ErrNotFound) {
		return cmp.Or(c.deleteCopy(ctx, link.Group.Child), err)
	}
	return err
}

var errNoTemplate = errors.New("its launch template is managed by PCS, and a Capacity Block needs a custom one")

// desiredOnBase returns the desired group, on its user's template. Where an outside edit left it on the
// copy, or on a template that is unusable as a base, the copy's record of the base is used.
func (c *Client) desiredOnBase(ctx context.Context, remote pcs.Group, unusable func(pcs.Template) bool) (pcs.Group, pcs.Template, error) {
	desired := remote.Desired()
	if !desired.Template.Exists() {
		return desired, pcs.Template{}, errNoTemplate
	}
	template, err := c.requireTemplate(ctx, desired.Template)
	if err == nil && (template.Name == pcs.CopyName(remote.ID) || unusable(template)) {
		var recorded pcs.TemplateRef
		if recorded, err = c.recordedBase(ctx, remote.ID); err == nil && recorded.Exists() {
			template, err = c.requireTemplate(ctx, recorded)
		}
	}
	desired.Template = template.Ref
	return desired, template, err
}

// requireTemplate reads a template that a write depends on. Its absence is no ErrNotFound, which callers take to mean the group.
func (c *Client) requireTemplate(ctx context.Context, ref pcs.TemplateRef) (pcs.Template, error) {
	if !ref.Exists() {
		return pcs.Template{}, errNoTemplate
	}
	template, err := c.fetchTemplate(ctx, ref)
	if err == nil && template.Missing != "" {
		err = fmt.Errorf("launch template %s, version %s, does not exist", ref.ID, ref.Version)
	}
	return template, err
}
