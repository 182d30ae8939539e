package pcsres_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// rehearsal runs acceptance tests in a process of their own, as on a real account, with a sandbox in its place.
type rehearsal struct {
	*acctest.Cloud
	t *testing.T
}

func rehearse(t *testing.T) rehearsal {
	t.Parallel()
	acctest.FindCLI(t)
	return rehearsal{acctest.Start(t), t}
}

// run fails the test unless the output has the wanted text. Later variables win.
func (r rehearsal) run(flag, want string, variables ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), os.Args[0], "-test.v", flag)
	cmd.Env = slices.Concat(os.Environ(), []string{
		"TF_ACC=1",
		"AWS_ENDPOINT_URL=" + r.URL,
		variablePrefix + "ACCOUNT_ID=" + awssim.AccountID,
		variablePrefix + "REGION=" + awssim.Region,
		variablePrefix + "SUBNET_ID=" + awssim.SubnetA,
		variablePrefix + "SECURITY_GROUP_ID=" + awssim.SecurityGroup,
		variablePrefix + "LAUNCH_TEMPLATE_ID=" + awssim.BaseTemplate,
		variablePrefix + "INSTANCE_PROFILE_ARN=" + awssim.NodeProfile,
	}, variables)
	if output, err := cmd.CombinedOutput(); !strings.Contains(string(output), want) {
		r.t.Fatalf("want %q, but the run ended with %v:\n%s", want, err, output)
	}
}

// expectAdded compares the names of all beyond the ready-made account.
func (r rehearsal) expectAdded(want ...string) {
	r.t.Helper()
	var got []string
	for _, cluster := range r.AWS.Clusters() {
		got = append(got, cluster.Name)
		for _, group := range r.AWS.Groups(cluster.ID) {
			got = append(got, cluster.Name+"/"+group.Name)
		}
		for _, queue := range r.AWS.Queues(cluster.ID) {
			got = append(got, cluster.Name+"/"+queue.Name)
		}
	}
	for _, template := range r.AWS.Templates() {
		got = append(got, template.Name)
	}
	want = append(want, awssim.ResearchCluster, awssim.LegacyCluster, awssim.FrontierCluster, "node", "gpu-efa")
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Errorf("the account holds %q, want %q", got, want)
	}
}

const oneTest = "-test.run=TestAccCapacityBlockAssociation_basic"

func TestRehearsalOfALiveTest(t *testing.T) {
	r := rehearse(t)
	r.Behaviours.Use(sim.AllOn)
	r.run(oneTest, "--- PASS: TestAcc", variablePrefix+"BLOCK_ID="+awssim.NextBlock, variablePrefix+"BLOCK_SUBNET_ID="+awssim.SubnetB)
	r.expectAdded()
	for _, state := range r.AWS.GroupHistory() {
		if state.Scaling.Min > 0 {
			t.Errorf("group %s would have started nodes", state.Name)
		}
	}
	equal(t, "writes to EC2", r.Log.All().To(awssim.EC2).Writes().Operations(), []string{"CreateLaunchTemplate", "DeleteLaunchTemplate"})
}

func TestRehearsalOfTheGuards(t *testing.T) {
	r := rehearse(t)
	const clusterTest = "-test.run=TestAccCluster_basic"
	r.run(clusterTest, "--- SKIP", "TF_ACC=")
	r.run(oneTest, "--- SKIP")
	// These two pass in a sandbox of their own.
	r.run("-test.run=Cluster_basic", "--- PASS")
	r.run(clusterTest, "--- PASS", variablePrefix+"ACCOUNT_ID=")
	equal(t, "calls to the account", r.Log.All().Operations(), nil)

	r.run(clusterTest, "the credentials are for account "+awssim.AccountID, variablePrefix+"ACCOUNT_ID=999999999999")
	r.run("-sweep="+awssim.Region, "the credentials are for account "+awssim.AccountID, variablePrefix+"ACCOUNT_ID=999999999999")
	r.run(clusterTest, variablePrefix+"SUBNET_ID is not set", variablePrefix+"SUBNET_ID=")
	r.run(oneTest, "must be a Capacity Block", variablePrefix+"BLOCK_ID="+awssim.OrdinaryReservation)
	equal(t, "writes", r.Log.All().Writes().Operations(), nil)
}

func TestRehearsalOfTheSweeper(t *testing.T) {
	r := rehearse(t)
	addTemplate := func(name, run string) {
		r.AWS.EditTemplate(r.AWS.AddTemplate(name, awssim.BaseTemplateData()), func(t *awssim.Template) { t.Tags = awssim.Tags{runTag: run} })
	}
	addStack := func(name, run string) (copyName string) {
		r.AWS.AddCluster(name, func(c *awssim.Cluster) { c.Tags = awssim.Tags{runTag: run} })
		group := r.AWS.AddGroup(name, "cpu", func(g *awssim.Group) { g.Tags = awssim.Tags{runTag: run} })
		r.AWS.AddQueue(name, "batch", "cpu")
		r.AWS.EditQueue(name, "batch", func(q *awssim.Queue) { q.Tags = awssim.Tags{runTag: run} })
		addTemplate(pcs.CopyName(group.ID), run)
		return pcs.CopyName(group.ID)
	}
	bystanders := []string{"no-copy"}
	addBystander := func(name, run string) {
		bystanders = append(bystanders, name, name+"/cpu", name+"/batch", addStack(name, run))
	}

	addStack("tf-acc-killed", "tf-acc-killed")
	addTemplate(pcs.CopyName("pcs_orphan"), "tf-acc-gone")
	addTemplate("no-copy", "tf-acc-gone")
	addBystander("tf-acc-untagged", "")
	addBystander("production", "production")
	r.run("-sweep="+awssim.Region, "ran successfully")
	r.expectAdded(bystanders...)

	addBystander("tf-acc-borrowed", "tf-acc-borrowed")
	r.AWS.AddGroup("tf-acc-borrowed", "mine")
	r.run("-sweep="+awssim.Region, `no test made its node group "mine"`)
	r.expectAdded(append(bystanders, "tf-acc-borrowed/mine")...)
}
