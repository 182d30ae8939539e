//go:build slurm

package slurmrig

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurmpolicy"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

const forever = "sleep 900"

// install runs the policy's installer below the cluster's directory, and returns the settings as slurm.conf lines.
func (c *cluster) install(policy slurmpolicy.Policy, arguments ...string) string {
	c.t.Helper()
	policy.SlurmVersion = slurm.V2511
	rendered, err := policy.Render()
	c.check(err)
	c.check(os.WriteFile(c.path("install.sh"), []byte(rendered.InstallScript), 0o600))
	c.run("bash", append([]string{"install.sh"}, arguments...)...)
	var lines strings.Builder
	for name, value := range rendered.Settings {
		fmt.Fprintf(&lines, "%s=%s\n", name, value)
	}
	return lines.String()
}

// pass runs an installed script once, as its timer would.
func (c *cluster) pass(script string, arguments ...string) string {
	c.t.Helper()
	return c.run(c.path("usr/local/sbin/"+script), arguments...)
}

func (c *cluster) restarts(id string) int {
	count, err := strconv.Atoi(c.job(id, "RestartCnt"))
	c.check(err)
	return count
}

// A two-node job gets one node. Slurm retries for as long as it is left to.
func TestMaxLaunchWait(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.install(slurmpolicy.Policy{Platform: slurmpolicy.ParallelCluster, MaxLaunchWait: 8 * time.Second})
	c.write("resume-failed", "#!/bin/sh\nSLURM_CONF=$DIR/slurm.conf scontrol update nodename=$1 state=resume\n")
	c.start(node("got", "CPUs=1") + node("lacking", "CPUs=1 State=CLOUD") + node("busy", "CPUs=1") + node("roomy", "CPUs=4") + `
		ResumeTimeout=5
		PartitionName=cloud Nodes=got,lacking
		PartitionName=busy Nodes=busy
		PartitionName=roomy Nodes=roomy Default=YES`)
	c.boot("got", "busy", "roomy")

	stuck := c.submit(forever, "-p", "cloud", "-N", "2")
	blocker := c.submit(forever, "-p", "busy")
	requeued := c.submit(forever)
	waiters := map[string]string{
		c.submit(forever, "-p", "busy"):              "Resources",
		c.submit(forever, "--dependency", blocker):   "Dependency",
		c.submit(forever, "--hold"):                  "JobHeldUser",
		c.submit(forever, "--begin", "now+9minutes"): "BeginTime",
		c.submit(forever, "--array", "1-2%1") + "_2": "JobArrayTaskLimit",
		requeued: "BeginTime",
	}
	c.awaitJob(requeued, "RUNNING", "State")
	c.run("scontrol", "requeue", requeued)
	c.awaitJob(requeued, "PENDING", "State")
	c.run("scontrol", "update", "JobId="+requeued, "StartTime=now+9minutes")

	c.awaitJob(stuck, "PENDING BeginTime 2", "State", "Reason", "RestartCnt")

	c.await("the policy to end the job", func() bool {
		c.pass("hpc-launch-wait")
		return c.job(stuck, "State") == "CANCELLED"
	})
	for _, field := range []string{"Comment", "admin_comment"} {
		if got := c.job(stuck, field); !strings.Contains(got, "Ended by max_launch_wait: its nodes failed to launch") {
			t.Errorf("%s = %q", field, got)
		}
	}
	for id, reason := range waiters {
		if got := c.job(id, "State", "Reason"); got != "PENDING "+reason {
			t.Errorf("job %s, which waits for %s, is %s", id, reason, got)
		}
	}
	if log := c.read("actions.log"); strings.Count(log, "\n") != 1 || c.job(blocker, "State") != "RUNNING" {
		t.Errorf("more than one job was touched:\n%s", log)
	}
}

// ParallelCluster marks nodes down within seconds, so a whole attempt falls between two passes.
func TestMaxLaunchWaitAfterAQuickFailure(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.install(slurmpolicy.Policy{Platform: slurmpolicy.ParallelCluster, MaxLaunchWait: 10 * time.Second})
	c.write("resume", `#!/bin/sh
		SLURM_CONF=$DIR/slurm.conf scontrol update nodename=$1 state=down reason='(Code:InsufficientInstanceCapacity)Failure when resuming nodes'`)
	c.start(node("a", "CPUs=1 State=CLOUD") + node("b", "CPUs=1 State=CLOUD") + node("c", "CPUs=1 State=CLOUD") +
		"PartitionName=cloud Nodes=ALL Default=YES")

	array := c.submit(forever, "--array", "1-3", "--comment", "mine")
	held, later, stuck := array+"_1", array+"_2", array+"_3"
	for _, id := range []string{held, later, stuck} {
		c.awaitJob(id, "PENDING 1", "State", "RestartCnt")
	}
	c.pass("hpc-launch-wait")
	c.run("scontrol", "hold", held)
	c.run("scontrol", "update", "JobId="+later, "StartTime=now+1hour")
	began := time.Now()
	c.await("the policy to end the job", func() bool {
		c.pass("hpc-launch-wait")
		return c.job(stuck, "State") == "CANCELLED"
	})
	if took := time.Since(began); took < 5*time.Second {
		t.Errorf("the job was ended after only %s", took)
	}
	c.pass("hpc-launch-wait")
	if got := c.job(held, "State") + " " + c.job(later, "State") + " " + c.job(stuck, "Comment"); got != "PENDING PENDING mine" {
		t.Errorf("the held task, the postponed task and the owner's comment are: %s", got)
	}
}

// router is where a platform's routing script goes, and a script of the site's own that is there first.
type router struct {
	platform                    slurmpolicy.Platform
	directory, name, siteScript string
}

func TestRuntimeClasses(t *testing.T) {
	t.Parallel()
	classes := []slurmpolicy.RuntimeClass{
		{Partition: "short", MaxTime: time.Hour}, {Partition: "days", MaxTime: 48 * time.Hour}, {Partition: "long", MaxTime: walltime.Unlimited},
	}
	for _, r := range []router{
		{slurmpolicy.CycleCloud, "etc/slurm", "job_submit.lua", `function slurm_job_submit(job) job.comment = "site" return slurm.SUCCESS end`},
		{
			slurmpolicy.PCS, "etc/aws/pcs/scheduler/slurm-25.11", "cli_filter.lua",
			`function slurm_cli_pre_submit(options) options["comment"] = "site" return slurm.SUCCESS end`,
		},
	} {
		t.Run(r.name, func(t *testing.T) {
			r.test(t, classes, map[string]string{
				"-t 5": "short", "-t 1:00:00": "short", "-t 1:00:01": "days", "-t 2-0": "days", "-t 2-0:1": "long",
				"-t UNLIMITED": "long", "-t 0": "long", "": "long", "-t 5 -p other": "other",
			})
		})
		t.Run(r.name+" with no unlimited class", func(t *testing.T) {
			r.test(t, classes[:2], map[string]string{"": "days", "-t 3-0": "other", "-t UNLIMITED": "other"})
		})
	}
}

func (r router) test(t *testing.T, classes []slurmpolicy.RuntimeClass, partitionByOptions map[string]string) {
	t.Parallel()
	c := newCluster(t)
	c.check(os.MkdirAll(c.path(r.directory), 0o700))
	c.write(r.directory+"/"+r.name, r.siteScript)
	settings := c.install(slurmpolicy.Policy{Platform: r.platform, RuntimeClasses: classes})
	c.run("sh", "-c", "cp "+r.directory+"/*.lua .") // Slurm looks beside slurm.conf.
	c.start(settings + node("n", "CPUs=1 State=CLOUD") + `
		PartitionName=short Nodes=n MaxTime=60
		PartitionName=days Nodes=n MaxTime=2-0
		PartitionName=long Nodes=n
		PartitionName=other Nodes=n Default=YES`)
	for options, want := range partitionByOptions {
		id := c.submit("true", strings.Fields("--hold "+options)...)
		if got := c.job(id, "Partition", "Comment"); got != want+" site" {
			t.Errorf("sbatch %s: partition and comment are %q, want %q", options, got, want+" site")
		}
	}
}

// checkpointing saves its state on the signal, and finishes when it finds that state after a restart.
// As an array task it also requeues itself, without waiting for the policy.
const checkpointing = `
	if [ -e checkpoint ]; then echo "$(cat checkpoint) then $SLURMD_NODENAME" >finished; exit; fi
	trap 'echo "$SLURMD_NODENAME" >checkpoint; [ -z "$SLURM_ARRAY_TASK_ID" ] || scontrol requeue $SLURM_JOB_ID' USR1
	while true; do sleep 1; done`

func TestConsolidation(t *testing.T) {
	t.Parallel()
	t.Run("job", func(t *testing.T) { testConsolidation(t, "") })
	t.Run("array task", func(t *testing.T) { testConsolidation(t, "_5", "--array", "5") })
}

func testConsolidation(t *testing.T, taskSuffix string, options ...string) {
	t.Parallel()
	c := newCluster(t)
	moving := slurmpolicy.DefaultConsolidation()
	moving.CheckpointTime, moving.MinRuntime, moving.MaxMoves = 4*time.Second, 0, 1
	c.install(slurmpolicy.Policy{Platform: slurmpolicy.ParallelCluster, Consolidation: &moving})
	c.write("gres.conf", "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
	elastic := []string{"tail", "unwilling", "pair", "gpus"}
	config := "GresTypes=gpu\n" + node("fixed", "CPUs=8 Gres=gpu:2 Weight=1")
	for i, name := range elastic {
		config += node(name, fmt.Sprintf("CPUs=8 Gres=gpu:2 State=CLOUD Weight=%d", 10+i))
	}
	c.start(config + "PartitionName=p Nodes=ALL Default=YES")
	c.boot(append(elastic, "fixed")...)

	// Jobs that fill their nodes' CPUs make each next job land on the next node, and then leave.
	var fillers, staying []string
	fill := func(cpus string) { fillers = append(fillers, c.submit(forever, "-c", cpus)) }
	// Names and comments that read like Slurm's own fields must count for nothing.
	movable := []string{"--comment", "run 7, movable, Reservation=none", "--job-name", "a ArrayJobId=1 ArrayTaskId=1\n\nNumNodes=2", "--requeue"}
	staying = append(staying, c.submit(forever, "--gres", "gpu:1"))
	fill("7")
	mover := c.submit(checkpointing, append(options, movable...)...) + taskSuffix
	fill("7")
	staying = append(staying, c.submit(forever, "--comment", "unmovable", "--job-name", "b\n   Comment=movable", "--gres", "gpu:1"))
	fill("7")
	staying = append(staying, c.submit(forever, movable...), c.submit(forever, movable...))
	fill("6")
	staying = append(staying, c.submit(forever, append(movable, "--gres", "gpu:2")...))
	c.awaitJob(staying[len(staying)-1], "RUNNING gpus", "State", "NodeList")
	c.awaitJob(mover, "RUNNING tail", "State", "NodeList")

	if got := c.pass("hpc-consolidate"); got != "" {
		t.Errorf("with every node full: %s", got)
	}
	c.run("scancel", fillers...)
	c.await("the fillers to leave", func() bool { return c.run("squeue", "-h", "-j", strings.Join(fillers, ",")) == "" })
	if got, want := c.pass("hpc-consolidate", "--dry-run"), "would empty tail by moving job "+mover; got != want || strings.Contains(c.nodeState("tail"), "drain") {
		t.Fatalf("the dry run says %q, want %q; the node is %s", got, want, c.nodeState("tail"))
	}

	c.pass("hpc-consolidate")
	c.awaitJob(mover, "COMPLETED", "State")
	if got := c.read("finished"); got != "tail then fixed\n" || c.restarts(mover) != 1 {
		t.Errorf("the job ran on %q, with %d restarts", got, c.restarts(mover))
	}
	c.await("the node to stop", func() bool { return strings.Contains(c.nodeState("tail"), "powered_down") })
	if got := c.pass("hpc-consolidate"); got != "" || strings.Contains(c.nodeState("tail"), "drain") {
		t.Errorf("the next pass says %q, and leaves the node %s", got, c.nodeState("tail"))
	}
	for _, id := range staying {
		if c.job(id, "State") != "RUNNING" || c.restarts(id) != 0 {
			t.Errorf("job %s was moved", id)
		}
	}
}
