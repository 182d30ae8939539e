package inspect_test

import (
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest/standin"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
)

// Imported settings have no owner token, and a new group has no id.
func TestDestroyingImportedSettingsHidesNoNewGroup(t *testing.T) {
	cloud := acctest.Start(t)
	cloud.AWS.AddGroup(awssim.ResearchCluster, "cfd", func(g *awssim.Group) { g.Slurm.Settings = awssim.Settings{"Weight": "5"} })
	endpoints := standin.Arguments{"pcs": cloud.URL, "ec2": cloud.URL, "iam": cloud.URL, "sts": cloud.URL}
	w := standin.New(t, standin.Arguments{"aws": standin.Arguments{"endpoints": endpoints}})
	tooLarge := standin.Config{"hpc_compute_node_group.large": {
		"cluster":                  awssim.ResearchCluster,
		"name":                     "large",
		"instance_types":           []string{"hpc7a.96xlarge"},
		"subnet_ids":               []string{awssim.SubnetA},
		"launch_template":          standin.Arguments{"id": awssim.BaseTemplate, "version": "3"},
		"iam_instance_profile_arn": awssim.NodeProfile,
		"max_instance_count":       510,
	}}
	w.Plan(tooLarge).Fails("[cluster-capacity]")

	w.Import("hpc_slurm_custom_settings.cfd", "research/cfd").OK()
	w.Plan(tooLarge).Fails("[cluster-capacity]")
}
