package pcsres_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

const testSettings = "hpc_slurm_custom_settings.test"

const settingsBasic = groupBasic + `
resource "hpc_slurm_custom_settings" "test" {
  cluster            = hpc_compute_node_group.test.cluster
  compute_node_group = hpc_compute_node_group.test.name
  settings           = { Weight = 10, Features = "testacc" }
}
`

const settingsChanged = groupBasic + `
resource "hpc_slurm_custom_settings" "test" {
  cluster            = hpc_compute_node_group.test.cluster
  compute_node_group = hpc_compute_node_group.test.name
  settings           = { Weight = 20 }
}
`

func TestAccSlurmCustomSettings_basic(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{
				Config:           a.config(settingsBasic),
				ConfigPlanChecks: beforeApply(coresPerSocket(testSettings, 1)),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindGroup, slurm.Settings{"Weight": "10", "Features": "testacc"}),
					statecheck.CompareValuePairs(testSettings, tfjsonpath.New("id"), testGroup, tfjsonpath.New("arn"), compare.ValuesSame()),
				},
			},
		},
	})
}

func TestAccSlurmCustomSettings_update(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(settingsBasic)},
			{
				Config:            a.config(settingsChanged),
				ConfigPlanChecks:  inPlace(testSettings),
				ConfigStateChecks: []statecheck.StateCheck{a.expectSettings(pcs.KindGroup, slurm.Settings{"Weight": "20"})},
			},
			{
				Config:            a.config(groupBasic),
				ConfigStateChecks: []statecheck.StateCheck{a.expectSettings(pcs.KindGroup, nil)},
			},
		},
	})
}

func TestAccSlurmCustomSettings_import(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: a.importSteps(a.config(settingsBasic), testSettings, a.name+"/test", "id"),
	})
}

func TestAccSlurmCustomSettings_disappears(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(settingsBasic)},
			a.disappears(pcs.KindGroup, testSettings, plancheck.ResourceActionCreate),
		},
	})
}
