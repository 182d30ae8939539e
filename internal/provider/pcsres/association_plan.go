package pcsres

import (
	"context"
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

var reservationIDPattern = regexp.MustCompile(`^cr-[0-9a-z]+$`)

func (m *associationModel) validate() diag.Diagnostics {
	id := m.ReservationID.ValueString()
	diags := base.Diagnostics(pcs.CheckSingleBlock(m.target().Label(), id))
	if !diags.HasError() && base.Known(m.ReservationID) && !reservationIDPattern.MatchString(id) {
		diags.AddAttributeError(path.Root(pcs.ArgReservation), fmt.Sprintf("%q is not a capacity reservation's id", id),
			"Use the id that starts with cr-, such as cr-0a1b2c3d4e5f60718, and not an ARN or the block's own cb- id.")
	}
	if warning, err := m.expiryWarning(); err != nil || warning < 0 {
		diags.AddAttributeError(path.Root("expiry_warning"), m.ExpiryWarning.String()+" is not a duration", `Use hours or minutes, such as "168h".`)
	}
	return diags
}

func (m *associationModel) settle(ctx context.Context, p *planning, _, prior *associationModel) {
	if prior == nil {
		return
	}
	m.settleTarget(ctx, p, &prior.attachedModel)
	p.memory.Old.Block = text(prior.ReservationID)
	if len(p.replace) > 0 {
		prior.checkUnlinking(ctx, p)
	}
}

func (m *associationModel) check(ctx context.Context, p *planning, config, prior *associationModel) {
	group, cluster := p.Target(ctx, m.target(), m.clues(p))
	name := group.Label()
	moves := m.follow(p, group)
	link := inspect.Link{
		Cluster: cluster, Group: group, ReservationID: text(m.ReservationID), Changing: p.touches() || group.Changed.Any(),
		InstanceTypes: inspect.TypeNames(&p.report, name, texts(m.InstanceTypes), group),
		Version:       p.Versions(&p.report, name, versionClues(config.SlurmVersion, types.StringNull()), cluster, group).Of,
	}
	link.ExpiryWarning, _ = m.expiryWarning()
	link.OldGroupID, link.PreviousID = p.memory.Old.ID, p.memory.Old.Block
	if prior != nil {
		link.Recorded = prior.recordedBlock(link.PreviousID)
	} else if link.PreviousID == "" && !group.Creating {
		// A renamed association, or one that takes a tainted one's place, makes no new link.
		link.OldGroupID, link.PreviousID = group.Object.ID, group.Group.AssociatedBlock()
	}
	pcs.CheckSaysBlock(&p.report, name, group.Group.Says())
	m.checkOneBlock(ctx, p, group)
	facts := p.CheckLink(ctx, &p.report, link)

	if p.touches(pcs.ArgReservation) {
		m.planBlock(facts.Block.Value)
	}
	if prior != nil {
		block := link.Recorded
		if facts.Block.Known {
			block = facts.Block.Value
		}
		// The group holds back an edit that does not fit, and only this resource can apply it.
		waiting := p.Held(ctx, prior.attachedTo()).Value.HeldBack() || group.Changed.Any(pcs.ArgMax, pcs.ArgSubnets, pcs.ArgTemplate) && !facts.Fits()
		p.change("linked", !block.Dead() && (!prior.Linked.ValueBool() || waiting))
		if moves || p.touches() && !prior.Linked.ValueBool() {
			m.TemplateID = types.StringUnknown()
		}
	}
}

func (m *associationModel) checkOneBlock(ctx context.Context, p *planning, group inspect.Parent) {
	name, id := group.Label(), text(m.ReservationID)
	held := group.Group
	// On a group that is not planned here, a template with a block may be an outside edit, which apply undoes.
	own := p.Template(ctx, held.Template).Value
	if rival, taken := p.Ledger.ClaimBlock(group, inspect.Claim{Owner: p.memory.Old.Owner, ReservationID: id}); taken {
		p.report.Add(pcs.SecondBlock(name, rival.ReservationID, id))
	} else if own.TargetsBlock() && (group.Planned || held.BlockOwner() == "") {
		p.report.Add(pcs.SecondBlock(name, own.ReservationID, id))
	} else if !p.isOurs(held.BlockOwner()) && (p.changed != nil || held.AssociatedBlock() != id) {
		p.report.Add(pcs.SecondBlock(name, held.AssociatedBlock(), id).As(rule.Warning))
	}
}

func (m *associationModel) expectUpdate(rule.Changes) {
	m.expectOwner()
	m.expectBlock()
	m.Linked = types.BoolUnknown()
}

func (m *associationModel) checkDestroy(ctx context.Context, p *planning) {
	p.Ledger.Leave(text(m.Owner))
	m.checkUnlinking(ctx, p)
}

func (m *associationModel) checkUnlinking(ctx context.Context, p *planning) {
	if m.Linked.ValueBool() {
		pcs.CheckUnlinking(&p.report, m.target().Label(), m.recordedBlock(text(m.ReservationID)), p.Now(ctx))
	}
}
