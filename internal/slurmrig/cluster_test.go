//go:build slurm

package slurmrig

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is far more than any wait needs on an idle machine.
const patience = 120 * time.Second

// The timers are Slurm's own, cut from minutes to seconds.
const baseConfig = `
ClusterName=rig
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$PORT
SlurmUser=$USER
SlurmdUser=$USER
AuthType=auth/munge
AuthInfo=socket=$DIR/munge.sock,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/spool-%n
SlurmctldPidFile=$DIR/slurmctld.pid
SlurmdPidFile=$DIR/slurmd-%n.pid
SlurmctldLogFile=$DIR/slurmctld.log
SlurmdLogFile=$DIR/slurmd-%n.log
MpiDefault=none
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=10
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
SlurmctldParameters=idle_on_node_suspend,power_save_interval=1,power_save_min_interval=1
ResumeProgram=$DIR/resume
ResumeFailProgram=$DIR/resume-failed
SuspendProgram=/bin/true
SuspendTimeout=2
SuspendTime=600
ResumeTimeout=100
ReturnToService=2
PrivateData=cloud
KillWait=2
`

// cluster is one controller with its munged, in a directory of its own.
type cluster struct {
	t   *testing.T
	dir string
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	// Not t.TempDir: munged wants a short path that everyone may enter.
	dir, err := os.MkdirTemp("", "slurmrig") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	c := &cluster{t: t, dir: dir}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.read("slurmctld.out"), c.read("munged.out"), c.read("launch-wait.json"))
		}
		c.check(os.RemoveAll(dir))
	})
	c.check(os.Chmod(dir, 0o755)) //nolint:gosec // See above.
	c.write("resume", "#!/bin/sh\n")
	c.write("resume-failed", "#!/bin/sh\n")
	return c
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

// expand fills in $DIR and $USER, and a free port for each $PORT.
func (c *cluster) expand(text string) string {
	me, err := user.Current()
	c.check(err)
	for strings.Contains(text, "$PORT") {
		text = strings.Replace(text, "$PORT", c.freePort(), 1)
	}
	return strings.NewReplacer("$DIR", c.dir, "$USER", me.Username).Replace(text)
}

var portsGiven sync.Map

func (c *cluster) freePort() string {
	for {
		listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
		c.check(err)
		_, port, err := net.SplitHostPort(listener.Addr().String())
		c.check(err)
		c.check(listener.Close())
		if _, given := portsGiven.LoadOrStore(port, true); !given {
			return port
		}
	}
}

func (c *cluster) write(name, text string) {
	c.check(os.WriteFile(c.path(name), []byte(c.expand(text)), 0o700)) //nolint:gosec // Some are programs.
}

func (c *cluster) read(name string) string {
	text, _ := os.ReadFile(c.path(name))
	return string(text)
}

// node is a line of slurm.conf for a node that can have a slurmd.
func node(name, more string) string {
	return fmt.Sprintf("NodeName=%s NodeHostname=localhost NodeAddr=127.0.0.1 Port=$PORT RealMemory=1000 %s\n", name, more)
}

// start runs the controller. Config goes after baseConfig, and wins.
func (c *cluster) start(config string) {
	c.t.Helper()
	c.write("slurm.conf", baseConfig+config)
	c.write("munge.key", rand.Text()+rand.Text())
	c.check(os.Mkdir(c.path("state"), 0o700))
	c.daemon("munged", "--foreground", "--socket="+c.path("munge.sock"), "--key-file="+c.path("munge.key"),
		"--pid-file="+c.path("munged.pid"), "--seed-file="+c.path("munge.seed"))
	c.await("munged", func() bool { return c.read("munged.pid") != "" })
	c.daemon("slurmctld", "-D")
	c.await("slurmctld", func() bool { return strings.Contains(c.read("slurmctld.log"), "Running as primary") })
}

// boot starts nodes, as the cloud would.
func (c *cluster) boot(names ...string) {
	c.t.Helper()
	for _, name := range names {
		c.daemon("slurmd", "-D", "-b", "-N", name)
	}
	c.t.Cleanup(c.cancelJobs) // It runs before the daemons stop, so no job outlives the test.
	for _, name := range names {
		c.await("node "+name, func() bool {
			state := c.nodeState(name)
			return !strings.Contains(state, "power") && !strings.Contains(state, "unknown") && !strings.Contains(state, "not_responding")
		})
	}
}

func (c *cluster) cancelJobs() {
	c.run("scancel", c.expand("--user=$USER"))
	c.await("the jobs' end", func() bool {
		steps, _ := filepath.Glob(c.path("spool-*/job*"))
		return len(steps) == 0
	})
}

func (c *cluster) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = c.dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "SLURM_CONF=" + c.path("slurm.conf"), "HPC_POLICY_STATE=" + c.dir, "DESTDIR=" + c.dir}
	return command
}

func (c *cluster) daemon(program string, arguments ...string) {
	c.t.Helper()
	ctx, stop := context.WithCancel(context.WithoutCancel(c.t.Context()))
	output, err := os.OpenFile(c.path(program+".out"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	c.check(err)
	command := c.command(ctx, program, arguments...)
	command.Stdout, command.Stderr, command.WaitDelay = output, output, 3*time.Second
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	c.t.Cleanup(func() {
		stop()
		_ = command.Wait() // It reports the signal.
		c.check(output.Close())
	})
	c.check(command.Start())
}

func (c *cluster) run(program string, arguments ...string) string {
	c.t.Helper()
	ctx, stop := context.WithTimeout(context.WithoutCancel(c.t.Context()), patience)
	defer stop()
	var complaints strings.Builder
	command := c.command(ctx, program, arguments...)
	command.Stderr = &complaints
	output, err := command.Output()
	// The policy's scripts carry on after a Slurm command fails, but none should.
	if err != nil || (filepath.IsAbs(program) && complaints.Len() > 0) {
		c.t.Fatalf("%s %q: %v\n%s%s", program, arguments, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

func (c *cluster) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s\n%s\n%s", what, c.run("squeue", "-t", "all"), c.run("sinfo", "-N", "-O", "NodeList,StateComplete:50,Reason:50"))
		}
	}
}

// submit runs a shell command as a batch job, and returns the job's id.
func (c *cluster) submit(script string, options ...string) string {
	c.t.Helper()
	return c.run("sbatch", append(options, "--parsable", "--wrap", script)...)
}

// job returns squeue's fields, joined by spaces.
func (c *cluster) job(id string, fields ...string) string {
	c.t.Helper()
	return strings.Join(strings.Fields(c.run("squeue", "-h", "-r", "-t", "all", "-j", id, "-O", strings.Join(fields, ":200,")+":200")), " ")
}

func (c *cluster) awaitJob(id, want string, fields ...string) {
	c.t.Helper()
	c.await(fmt.Sprintf("job %s to be %s", id, want), func() bool { return c.job(id, fields...) == want })
}

func (c *cluster) nodeState(name string) string {
	c.t.Helper()
	return c.run("sinfo", "-h", "-N", "-n", name, "-O", "StateComplete:100")
}
