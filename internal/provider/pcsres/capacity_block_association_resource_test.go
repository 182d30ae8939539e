package pcsres_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
)

const testAssociation = "hpc_capacity_block_association.test"

const groupOnBlock = clusterBasic + `
resource "hpc_compute_node_group" "test" {
  cluster                  = hpc_cluster.test.name
  name                     = "test"
  instance_types           = [local.block_instance_type]
  subnet_ids               = [local.block_subnet_id]
  launch_template          = { id = local.launch_template_id, version = local.launch_template_version }
  iam_instance_profile_arn = local.instance_profile_arn
  purchase_option          = "CAPACITY_BLOCK"
  max_instance_count       = 1
}
`

const associationBasic = `
resource "hpc_capacity_block_association" "test" {
  cluster                 = hpc_compute_node_group.test.cluster
  compute_node_group      = hpc_compute_node_group.test.name
  capacity_reservation_id = local.block_id
}
`

const associationNext = `
resource "hpc_capacity_block_association" "test" {
  cluster                 = hpc_compute_node_group.test.cluster
  compute_node_group      = hpc_compute_node_group.test.name
  capacity_reservation_id = local.next_block_id
  checks                  = { "block-abandoned" = "off" }
}
`

// needBlock adds the local for a block. It skips the test if the account names none, since no test buys one.
func (a *account) needBlock(local, inSandbox string) {
	id := a.input(local, inSandbox, "")
	if id == "" {
		a.t.Skipf("set %s%s", variablePrefix, strings.ToUpper(local))
	}
	a.preCheck()
	block, err := a.client().Reservation(a.t.Context(), id)
	if err != nil || !block.IsBlock || block.Dead() {
		a.t.Fatalf("%s must be a Capacity Block of this account that has not ended: %v", id, err)
	}
	a.locals[local], a.locals["block_instance_type"] = id, block.InstanceType
	a.locals["block_subnet_id"] = a.input("block_subnet_id", awssim.SubnetA, a.locals["subnet_id"])
}

// expectOnBlock checks the block that PCS has the group on. With none, the group must be parked.
func (a *account) expectOnBlock(id string) cloudCheck {
	return func(ctx context.Context) error {
		group, err := a.client().Group(ctx, a.ref(pcs.KindGroup))
		if err == nil && (group.Copy.ReservationID != id || group.Parked() != (id == "")) {
			err = fmt.Errorf("PCS has the group as %s, up to %d, on %q; want it on %q", group.PurchaseOption, group.Max, group.Copy.ReservationID, id)
		}
		return err
	}
}

func TestAccCapacityBlockAssociation_basic(t *testing.T) {
	a := testAccount(t)
	// EC2 reports 0 instances for a block that has not started, and the plan must know its size all the same.
	a.needBlock("block_id", awssim.ScheduledBlock)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{
				Config:           a.config(groupOnBlock, associationBasic),
				ConfigPlanChecks: beforeApply(plancheck.ExpectKnownValue(testAssociation, tfjsonpath.New("instance_count"), knownvalue.NotNull())),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectOnBlock(a.locals["block_id"]),
					statecheck.ExpectKnownValue(testAssociation, tfjsonpath.New("linked"), knownvalue.Bool(true)),
				},
			},
			{
				Config:            a.config(groupOnBlock),
				ConfigStateChecks: []statecheck.StateCheck{a.expectOnBlock("")},
			},
		},
	})
}

func TestAccCapacityBlockAssociation_update(t *testing.T) {
	a := testAccount(t)
	a.needBlock("block_id", awssim.ActiveBlock)
	a.needBlock("next_block_id", awssim.ScheduledBlock)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(groupOnBlock, associationBasic)},
			{
				Config:            a.config(groupOnBlock, associationNext),
				ConfigPlanChecks:  inPlace(testAssociation),
				ConfigStateChecks: []statecheck.StateCheck{a.expectOnBlock(a.locals["next_block_id"])},
			},
		},
	})
}

func TestAccCapacityBlockAssociation_import(t *testing.T) {
	a := testAccount(t)
	a.needBlock("block_id", awssim.ActiveBlock)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: append(a.importSteps(a.config(groupOnBlock, associationBasic), testAssociation, a.name+"/test", "id"),
			resource.TestStep{ResourceName: testGroup, ImportState: true, ImportStateVerify: true, ImportStateId: a.name + "/test"}),
	})
}

// An association outlives its group, since it has a template to delete. It then follows the new group.
func TestAccCapacityBlockAssociation_disappears(t *testing.T) {
	a := testAccount(t)
	a.needBlock("block_id", awssim.ActiveBlock)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(groupOnBlock, associationBasic)},
			a.disappears(pcs.KindGroup, testAssociation, plancheck.ResourceActionUpdate),
		},
	})
}
