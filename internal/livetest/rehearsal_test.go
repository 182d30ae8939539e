package livetest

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

// rehearsal runs the live tests in a process of their own, with a sandbox as the account.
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
func (r rehearsal) run(pattern, want string, variables ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), os.Args[0], "-test.v", "-test.run="+pattern, "-test.skip=^TestRehearsal")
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

func TestRehearsalWithoutBlock(t *testing.T) {
	r := rehearse(t)
	r.run("^TestAccLivePCS", "--- PASS: TestAccLivePCS")
	r.expectAdded()
	if writes := r.Log.All().To(awssim.EC2).Writes(); len(writes) > 0 {
		t.Errorf("wrote to EC2: %v", writes.Operations())
	}
}

func TestRehearsalWithBlock(t *testing.T) {
	r := rehearse(t)
	r.Behaviours.Use(sim.AllOn)
	r.run("^TestAccLivePCS", "--- PASS: TestAccLivePCS", variablePrefix+"BLOCK_ID="+awssim.NextBlock, variablePrefix+"BLOCK_SUBNET_ID="+awssim.SubnetB)
	r.expectAdded()
	for _, state := range r.AWS.GroupHistory() {
		if state.Scaling.Min > 0 {
			t.Errorf("group %s would have started nodes", state.Name)
		}
	}
	if got := r.Log.All().To(awssim.EC2).Writes().Operations(); !slices.Equal(got, []string{"CreateLaunchTemplate", "DeleteLaunchTemplate"}) {
		t.Errorf("the writes to EC2 are %v, want only those of the copy", got)
	}
}

func TestRehearsalOfTheGuards(t *testing.T) {
	r := rehearse(t)
	r.run("", "--- SKIP: TestAccLivePCS")
	r.run("TestAcc", "--- SKIP: TestAccLivePCS")
	r.run("^TestAccLive", "--- SKIP: TestAccLivePCS", "TF_ACC=")
	r.run("^TestAccLive", "--- SKIP: TestAccLivePCS", variablePrefix+"ACCOUNT_ID=")
	if calls := r.Log.All(); len(calls) > 0 {
		t.Errorf("skipped tests made calls: %v", calls.Operations())
	}

	r.run("^TestAccLive", "the credentials are for account "+awssim.AccountID, variablePrefix+"ACCOUNT_ID=999999999999")
	r.run("^TestAccLivePCS", variablePrefix+"SUBNET_ID is not set", variablePrefix+"SUBNET_ID=")
	r.run("^TestAccLivePCS", "must be a Capacity Block", variablePrefix+"BLOCK_ID="+awssim.OrdinaryReservation)
	if writes := r.Log.All().Writes(); len(writes) > 0 {
		t.Errorf("refused tests wrote: %v", writes.Operations())
	}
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
	r.run("^TestAccLiveSweep", "--- PASS: TestAccLiveSweepAWS")
	r.expectAdded(bystanders...)

	addBystander("tf-acc-borrowed", "tf-acc-borrowed")
	r.AWS.AddGroup("tf-acc-borrowed", "mine")
	r.run("^TestAccLiveSweep", `no test made its node group "mine"`)
	r.expectAdded(append(bystanders, "tf-acc-borrowed/mine")...)
}
