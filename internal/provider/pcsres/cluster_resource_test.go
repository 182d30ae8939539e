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

const testCluster = "hpc_cluster.test"

const clusterBasic = `
resource "hpc_cluster" "test" {
  name               = local.name
  size               = "SMALL"
  slurm_version      = local.slurm_version
  subnet_id          = local.subnet_id
  security_group_ids = [local.security_group_id]
}
`

const clusterFull = `
resource "hpc_cluster" "test" {
  name                    = local.name
  size                    = "SMALL"
  slurm_version           = local.slurm_version
  subnet_id               = local.subnet_id
  security_group_ids      = [local.security_group_id]
  scale_down_idle_seconds = 300
  accounting              = { mode = "STANDARD", default_purge_time_in_days = 30 }
  slurm_rest              = { mode = "STANDARD" }
  slurm_settings          = { MinJobAge = 60 }
  slurmdbd_settings       = { CommitDelay = 1 }
  cgroup_settings         = { ConstrainCores = "yes" }
  tags                    = { team = "ops" }
}
`

func TestAccCluster_basic(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{
				Config: a.config(clusterBasic),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindCluster, nil),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("status"), knownvalue.StringExact("ACTIVE")),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("scale_down_idle_seconds"), knownvalue.Int64Exact(600)),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("auth_key"), knownvalue.NotNull()),
				},
			},
		},
	})
}

func TestAccCluster_update(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(clusterBasic)},
			{
				Config:           a.config(clusterFull),
				ConfigPlanChecks: inPlace(testCluster),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindCluster, slurm.Settings{"MinJobAge": "60"}),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("jwt_key"), knownvalue.NotNull()),
				},
			},
			{
				Config:           a.config(clusterBasic),
				ConfigPlanChecks: inPlace(testCluster),
				ConfigStateChecks: []statecheck.StateCheck{
					a.expectSettings(pcs.KindCluster, nil),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("cgroup_settings"), knownvalue.Null()),
					statecheck.ExpectKnownValue(testCluster, tfjsonpath.New("tags_all"), knownvalue.MapSizeExact(1)),
				},
			},
		},
	})
}

func TestAccCluster_import(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: a.importSteps(a.config(clusterFull), testCluster, a.name, "arn"),
	})
}

func TestAccCluster_disappears(t *testing.T) {
	a := testAccount(t)
	resource.Test(t, resource.TestCase{
		PreCheck: a.preCheck, ProtoV6ProviderFactories: a.providers(), CheckDestroy: a.checkDestroy,
		Steps: []resource.TestStep{
			{Config: a.config(clusterBasic)},
			a.disappears(pcs.KindCluster, testCluster, plancheck.ResourceActionCreate),
		},
	})
}
