package awscloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// hold decides how PCS is to hold a stated group: as it is, linked, held back or parked.
func (c *Client) hold(ctx context.Context, stated, held pcs.Group) (pcs.Group, error) {
	// Whether PCS takes an alias is not documented, and it would not follow one anyway.
	resolves := stated.Template.IsAlias() && stated.Template != held.Template
	if stated.PurchaseOption != pcs.CapacityBlock && !resolves {
		return stated, nil
	}
	template, err := c.requireTemplate(ctx, stated.Template)
	if err != nil {
		return pcs.Group{}, err
	}
	if resolves {
		stated.Template = template.Ref
	}
	switch {
	case stated.PurchaseOption != pcs.CapacityBlock:
		return stated, nil
	case held.AssociatedBlock() != "":
		return c.holdAssociated(ctx, stated, held, template)
	case template.TargetsBlock() || template.ReservationID != "":
		return stated, nil
	default:
		return stated.Park(template), nil
	}
}

// holdAssociated keeps a group on its block. A group updates before its
// association, so in a rollover it meets the old block, which it may not fit.
func (c *Client) holdAssociated(ctx context.Context, stated, held pcs.Group, template pcs.Template) (pcs.Group, error) {
	block, err := c.fetchReservation(ctx, held.AssociatedBlock())
	if err != nil {
		return pcs.Group{}, err
	}
	stated.Template = template.Ref
	switch {
	case held.Linked() && held.RunsOn(stated.Capacity):
		stated.Copy = held.Copy
		return stated, nil
	case block.Dead():
		return stated.Park(template), nil
	}
	subnets, err := c.Subnets(ctx, stated.SubnetIDs)
	if err != nil {
		return pcs.Group{}, err
	}
	link := pcs.LinkFacts{Block: fact.Is(block), Max: fact.Is(stated.Max), Subnets: fact.Is(subnets), Template: fact.Is(template)}
	switch {
	case link.Fits():
		return stated.Link(block), nil
	case held.Linked():
		return stated.HoldBack(held), nil
	default:
		return stated.Park(template), nil
	}
}

// parkIfDead parks a group that is about to be updated on a dead block, since PCS may refuse any update that names one.
func (c *Client) parkIfDead(ctx context.Context, next pcs.Group) (pcs.Group, error) {
	// A group that is another tool's and has no association is not ours to park.
	if next.PurchaseOption != pcs.CapacityBlock || !next.Linked() && next.Says() != pcs.CapacityBlock {
		return next, nil
	}
	stated := next.Stated()
	reservationID := next.Copy.ReservationID
	if !next.Linked() {
		template, err := c.Template(ctx, stated.Template)
		if reservationID = template.ReservationID; err != nil || reservationID == "" {
			return next, err
		}
	}
	if block, err := c.fetchReservation(ctx, reservationID); err != nil || !block.Dead() {
		return next, err
	}
	template, err := c.requireTemplate(ctx, stated.Template)
	return stated.Park(template), err
}

// Association is one resource's claim to link a group to a block.
type Association struct {
	// Group is given by ids.
	Group         pcs.Ref
	Owner         string
	ReservationID string
}

// handoverTime is how long a new association waits for one with another block to be destroyed in the same run.
const handoverTime = 8 * time.Second

var errContested = errors.New("the group has another association")

// Link points a group at a block: template, purchase option and counts in one
// update. On a dead block it only records the claim, and the group stays as it is.
//
// Admit sees the group under its lock, and may refuse. If contested is set, the
// group has another association, on another live block, that has not gone away.
func (c *Client) Link(ctx context.Context, link Association, admit func(held pcs.Group, contested bool) error) error {
	block, err := c.fetchReservation(ctx, link.ReservationID)
	if err != nil {
		return err
	}
	start := time.Now()
	return poll(ctx, func() error {
		return c.editHeldGroup(ctx, link.Group, func(held pcs.Group) (pcs.Group, error) {
			contested, err := c.contested(ctx, held, link)
			if contested && time.Since(start) < handoverTime {
				return held, notYetError{errContested}
			}
			if err == nil {
				err = admit(held, contested)
			}
			if err != nil || block.Dead() {
				return held.Associated(link.Owner, block.ID), err
			}
			stated, _, err := c.statedOnBase(ctx, held, pcs.Template.TargetsBlock)
			return stated.Link(block).Associated(link.Owner, block.ID), err
		})
	})
}

func (c *Client) contested(ctx context.Context, held pcs.Group, link Association) (bool, error) {
	if owner := held.BlockOwner(); owner == "" || owner == link.Owner || !held.Linked() || held.AssociatedBlock() == link.ReservationID {
		return false, nil
	}
	block, err := c.fetchReservation(ctx, held.AssociatedBlock())
	return err == nil && !block.Dead(), err
}

// Unlink parks a group and deletes its copy, unless another association has taken the group over.
// If the group is gone, it deletes the copy and gives ErrNotFound.
func (c *Client) Unlink(ctx context.Context, link Association) error {
	err := c.editHeldGroup(ctx, link.Group, func(held pcs.Group) (pcs.Group, error) {
		if owner := held.BlockOwner(); owner != "" && owner != link.Owner {
			return held, nil
		}
		released := held.Associated("", "")
		if !held.Template.Known() {
			return released, nil
		}
		// A group that someone has pointed at another template is left as they wanted it.
		if template, err := c.Template(ctx, held.Template); err != nil || template.Name != pcs.CopyName(held.ID) {
			return released, err
		}
		stated, base, err := c.statedOnBase(ctx, released, func(pcs.Template) bool { return false })
		if says := held.Says(); says != "" && says != pcs.CapacityBlock && held.PurchaseOption != pcs.CapacityBlock {
			return stated, err
		}
		return stated.Park(base), err
	})
	if errors.Is(err, ErrNotFound) {
		return cmp.Or(c.deleteCopy(ctx, link.Group.Child), err)
	}
	return err
}

var errNoTemplate = errors.New("its launch template is managed by PCS, and a Capacity Block needs a custom one")

// statedOnBase states a group on its user's template. Where an outside edit left it on the
// copy, or on a template that is unusable as a base, the copy's record of the base is used.
func (c *Client) statedOnBase(ctx context.Context, held pcs.Group, unusable func(pcs.Template) bool) (pcs.Group, pcs.Template, error) {
	stated := held.Stated()
	if !stated.Template.Known() {
		return stated, pcs.Template{}, errNoTemplate
	}
	template, err := c.requireTemplate(ctx, stated.Template)
	if err == nil && (template.Name == pcs.CopyName(held.ID) || unusable(template)) {
		var recorded pcs.TemplateRef
		if recorded, err = c.recordedBase(ctx, held.ID); err == nil && recorded.Known() {
			template, err = c.requireTemplate(ctx, recorded)
		}
	}
	stated.Template = template.Ref
	return stated, template, err
}

// requireTemplate reads a template that a write depends on. Its absence is no ErrNotFound, which callers take to mean the group.
func (c *Client) requireTemplate(ctx context.Context, ref pcs.TemplateRef) (pcs.Template, error) {
	if !ref.Known() {
		return pcs.Template{}, errNoTemplate
	}
	template, err := c.fetchTemplate(ctx, ref)
	if err == nil && template.Missing != "" {
		err = fmt.Errorf("launch template %s, version %s, does not exist", ref.ID, ref.Version)
	}
	return template, err
}
