package pcsres_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/compare"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

const testGroup = "hpc_compute_node_group.test"

const groupBasic = clusterBasic + `
resource "hpc_compute_node_group" "test" {
  cluster                  = hpc_cluster.test.name
  name                     = "test"
  instance_types           = [local.instance_type]
  subnet_ids               = [local.subnet_id]
  launch_template          = { id = local.launch_template_id, version = local.launch_template_version }
  iam_instance_profile_arn = local.instance_profile_arn
  max_instance_count       = 1
}
`

const groupFull = clusterBasic + `
resource "hpc_compute_node_group" "test" {
  cluster                  = hpc_cluster.test.name
  name                     = "test"
  instance_types           = [local.instance_type]
  subnet_ids               = [local.subnet_id]
  launch_template          = { id = local.launch_template_id, version = local.launch_template_version }
  iam_instance_profile_arn = local.instance_profile_arn
  max_instance_count       = 2
  purchase_option          = "SPOT"
  slurm_settings           = { Weight = 10 }
  tags                     = { team = "cfd" }
}
`

func TestAccComputeNodeGroup_basic(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{
				Config:           a.config(groupBasic),
				ConfigPlanChecks: beforeApply(coresPerSocket(testGroup, 1)),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindGroup, nil),
					statecheck.ExpectKnownValue(testGroup, tfjsonpath.New("status"), knownvalue.StringExact("ACTIVE")),
					statecheck.ExpectKnownValue(testGroup, tfjsonpath.New("purchase_option"), knownvalue.StringExact("ONDEMAND")),
					statecheck.CompareValuePairs(testGroup, tfjsonpath.New("cluster_id"), testCluster, tfjsonpath.New("id"), compare.ValuesSame()),
				},
			},
		},
	})
}

func TestAccComputeNodeGroup_update(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(groupBasic)},
			{
				Config:           a.config(groupFull),
				ConfigPlanChecks: inPlace(testGroup),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindGroup, slurm.Settings{"Weight": "10"}),
					statecheck.ExpectKnownValue(testGroup, tfjsonpath.New("spot_allocation_strategy"), knownvalue.StringExact("price-capacity-optimized")),
				},
			},
			{
				Config:            a.config(groupBasic),
				ConfigPlanChecks:  inPlace(testGroup),
				ConfigStateChecks: []statecheck.StateCheck{a.expectSettings(pcs.KindGroup, nil)},
			},
		},
	})
}

func TestAccComputeNodeGroup_import(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: a.importSteps(a.config(groupFull), testGroup, a.name+"/test", "arn"),
	})
}

func TestAccComputeNodeGroup_disappears(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(groupBasic)},
			a.disappears(pcs.KindGroup, testGroup, plancheck.ResourceActionCreate),
		},
	})
}
