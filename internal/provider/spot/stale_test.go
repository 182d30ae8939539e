package spot_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

func TestAStaleTemplateStopsNoEditThatWritesNothing(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
	d.apply(sound(arguments{"workload": arguments{"max_job_minutes": 5}})).OK("WARNING: [template-stale]")
}

func TestAccAStaleTemplateStopsAReplacementButNoDestroy(t *testing.T) {
	cloud, r := startCLI(t)
	r.Write(cloud.Config(block("batch", `name = "spot"`))).Apply().OK()
	change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
	r.Plan("-replace=" + address).Fails("[template-stale]")

	// The drift makes the plan that precedes a destroy an update.
	change(t, cloud, "spot", 0, arguments{"MaxCount": 3})
	r.Destroy().OK().Warns("has gone stale")
}

func TestUndoingDriftStillStopsAtAStaleTemplate(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
	change(t, cloud, "spot", 0, arguments{"MaxCount": 3})
	cloud.Log.Clear()
	d.apply(sound()).Fails("WARNING: [template-stale]", "ERROR: [template-stale]")
	expectNoWrite(t, cloud)
}

func TestATemplateThatTheServerRefusesBlocksNoDestroy(t *testing.T) {
	cloud, d := start(t, cyclesim.OtherRecordForm)
	d.converge(sound())
	change(t, cloud, "spot", 0, arguments{"Extends": "newer-base"})
	d.destroy().OK("can still start nodes", "400")
}

func sample(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../../../shared/samples/cyclecloud", file))
	if err != nil {
		t.Skip("no sample templates beside the checkout")
	}
	return string(text)
}

func TestNoParameterChangesAnotherArrayOfTheStockTemplate(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{
		"HTCSpotMaxPrice": "0.5", // the form can exclude it
		"NodeNamePrefix":  "x-",  // only expressions use it
	} {
		t.Run(name, func(t *testing.T) {
			stock := cyclesim.Import{Cluster: "stock", Template: sample(t, "slurm.txt"), Started: true}
			if err := json.Unmarshal([]byte(sample(t, "slurm-parameters.json")), &stock.Parameters); err != nil {
				t.Fatal(err)
			}
			delete(stock.Parameters, "SubnetId")
			delete(stock.Parameters, "Region")
			cloud, d := start(t)
			if err := cloud.CycleCloud.Import(stock); err != nil {
				t.Fatal(err)
			}
			config := sound(arguments{"cluster": "stock", "cluster_template": strings.ReplaceAll(stock.Template, "\n", "\r\n")})
			d.converge(config)
			d.plan(sound(config, arguments{"template_parameters": arguments{name: value}})).Fails("[template-stale]", name)
		})
	}
}
