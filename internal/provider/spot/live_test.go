package spot_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/cyclecloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

const (
	livePrefix = "HPC_TESTACC_CYCLECLOUD_"
	// The sweeper takes only arrays that the provider wrote, and whose names start like this.
	liveNamePrefix = "tf-acc-"
)

// live holds the variables by the end of their names. It is read before the harness clears the environment.
var live = func() map[string]string {
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, livePrefix); ok {
			name, value, _ := strings.Cut(rest, "=")
			variables[name] = value
		}
	}
	return variables
}()

// liveServer skips the test unless a real server was asked for.
func liveServer(t *testing.T) (config cyclecloud.Config, template string) {
	t.Helper()
	acctest.SkipUnlessLive(t)
	if live["URL"] == "" {
		t.Skipf("set %s*: see .github/CONTRIBUTING.md", livePrefix)
	}
	for _, name := range []string{"USERNAME", "PASSWORD", "CLUSTER", "TEMPLATE_FILE", "EXTENDS", "MACHINE_TYPE"} {
		if live[name] == "" {
			t.Fatalf("%s%s is not set", livePrefix, name)
		}
	}
	config = cyclecloud.Config{URL: live["URL"], Username: live["USERNAME"], Password: live["PASSWORD"], MaxRetries: 6}
	config.InsecureSkipVerify, _ = strconv.ParseBool(live["INSECURE_SKIP_VERIFY"])
	if text := live["SECRET_PARAMETERS"]; text != "" && json.Unmarshal([]byte(text), &config.SecretParameters) != nil {
		t.Fatalf("%sSECRET_PARAMETERS is not a JSON object of strings", livePrefix)
	}
	if path := live["CA_FILE"]; path != "" {
		config.CACertificate = string(must(os.ReadFile(path)))
	}
	return config, string(must(os.ReadFile(live["TEMPLATE_FILE"])))
}

// TestAccLiveSpotNodearray starts no VM: its array has autoscaling off.
func TestAccLiveSpotNodearray(t *testing.T) {
	server, template := liveServer(t)
	name := liveNamePrefix + strings.ToLower(rand.Text()[:8])
	t.Cleanup(func() { sweep(t, server, template, name) })

	r := acctest.NewRunner(t).WriteFile("template.txt", template).WriteFile("server.json", string(must(json.Marshal(arguments{
		"url": server.URL, "username": server.Username, "password": server.Password, "ca_certificate": server.CACertificate,
		"insecure_skip_verify": server.InsecureSkipVerify, "secret_parameters": server.SecretParameters,
	}))))
	config := func(more string) string {
		return acctest.Requirements + fmt.Sprintf(`
provider "hpc" { cyclecloud = jsondecode(file("server.json")) }

resource "hpc_spot_nodearray" "batch" {
  cluster          = %q
  cluster_template = file("template.txt")
  name             = %q
  scheduler        = %q
  extends          = [%q]
  machine_types    = [%q]
  configuration    = { "autoscale.enabled" = false }
  %s
}
`, live["CLUSTER"], name, cmp.Or(live["SCHEDULER"], "slurm"), live["EXTENDS"], live["MACHINE_TYPE"], more)
	}
	r.Write(config("max_count = 1\nmax_price = 0.5\nattributes = { \"Tags.note\" = \"a, b # c\" }")).Converge()
	r.Write(config("max_count = 2")).Converge()
	r.Run("state", "rm", address).OK()
	r.Run("import", address, live["CLUSTER"]+","+name).OK()
	r.Converge()
	t.Logf("the server's answer to a delete: %s", r.Destroy().OK().Warnings())
	r.Converge()
	r.Destroy().OK()
}

// TestAccLiveSweepCycleCloud clears up after runs that were killed.
func TestAccLiveSweepCycleCloud(t *testing.T) {
	server, template := liveServer(t)
	sweep(t, server, template, liveNamePrefix)
}

func sweep(t *testing.T, server cyclecloud.Config, text, prefix string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 30*time.Minute)
	defer cancel()
	client, template := must(cyclecloud.New(server)), must(nodearray.ReadTemplate(text, ""))
	status, err := client.Status(ctx, live["CLUSTER"])
	if err != nil {
		t.Fatal(err)
	}
	for _, array := range status.Arrays {
		if !strings.HasPrefix(array.Name, prefix) || array.Owner() == "" || array.Retired() {
			continue
		}
		deleted, err := client.Delete(ctx, live["CLUSTER"], template, nodearray.Definition{Spec: nodearray.Adopt(array), Owner: array.Owner()})
		if err != nil || deleted.Fate == cyclecloud.Remains {
			t.Errorf("%s was not swept: %v", array.Name, err)
		}
	}
}

// TestAccRehearsalOfLiveTests runs them in a process of their own, with the sandbox as the server.
func TestAccRehearsalOfLiveTests(t *testing.T) {
	cloud, d := start(t, cyclesim.MasksPasswords)
	acctest.FindCLI(t)
	d.converge(sound(arguments{"name": liveNamePrefix + "left", "initial_count": 1}))
	bystander := newDriver(t, cloud)
	bystander.converge(sound())

	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAccLive", "-test.v")
	run.Env = append(os.Environ(), "TF_ACC=1")
	for name, value := range map[string]string{
		"URL": cloud.URL + cyclesim.Path, "USERNAME": cyclesim.Username, "PASSWORD": cyclesim.Password, "CLUSTER": cyclesim.Cluster,
		"TEMPLATE_FILE": must(filepath.Abs(moduleTemplate)), "EXTENDS": "htc", "MACHINE_TYPE": "Standard_F2s_v2",
		"SECRET_PARAMETERS": fmt.Sprintf("{%q: %q}", cyclesim.SecretParameter, cyclesim.Secret),
	} {
		run.Env = append(run.Env, livePrefix+name+"="+value)
	}
	if output, err := run.CombinedOutput(); err != nil || strings.Count(string(output), "--- PASS") != 2 {
		t.Fatalf("%v:\n%s", err, output)
	}
	for name := range cluster(cloud).Arrays {
		if strings.HasPrefix(name, liveNamePrefix) {
			expectGone(t, cloud, name)
		}
	}
	bystander.expectChanges(sound())
}
