package pcsres_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

const testQueue = "hpc_queue.test"

const queueBasic = groupBasic + `
resource "hpc_queue" "test" {
  cluster                = hpc_cluster.test.name
  name                   = "test"
  compute_node_group_ids = [hpc_compute_node_group.test.id]
}
`

const queueFull = groupBasic + `
resource "hpc_queue" "test" {
  cluster                = hpc_cluster.test.name
  name                   = "test"
  compute_node_group_ids = [hpc_compute_node_group.test.id]
  slurm_settings         = { MaxTime = "60" }
  tags                   = { team = "cfd" }
}
`

func TestAccQueue_basic(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, a.testCase([]resource.TestStep{
		{
			Config: a.config(queueBasic),
			ConfigStateChecks: []statecheck.StateCheck{
				a.expectSettings(pcs.KindQueue, nil),
				statecheck.ExpectKnownValue(testQueue, tfjsonpath.New("status"), knownvalue.StringExact("ACTIVE")),
				statecheck.ExpectKnownValue(testQueue, tfjsonpath.New("compute_node_group_ids"), knownvalue.SetSizeExact(1)),
			},
		},
	}))
}

func TestAccQueue_update(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, a.testCase([]resource.TestStep{
		{Config: a.config(queueBasic)},
		{
			Config:            a.config(queueFull),
			ConfigPlanChecks:  inPlace(testQueue),
			ConfigStateChecks: []statecheck.StateCheck{a.expectSettings(pcs.KindQueue, slurm.Settings{"MaxTime": "60"})},
		},
		{
			Config:            a.config(queueBasic),
			ConfigPlanChecks:  inPlace(testQueue),
			ConfigStateChecks: []statecheck.StateCheck{a.expectSettings(pcs.KindQueue, nil)},
		},
	}))
}

func TestAccQueue_import(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, a.testCase(a.importSteps(a.config(queueFull), testQueue, a.name+"/test", "arn")))
}

func TestAccQueue_disappears(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, a.testCase([]resource.TestStep{
		{Config: a.config(queueBasic)},
		a.disappears(pcs.KindQueue, testQueue, plancheck.ResourceActionCreate),
	}))
}
