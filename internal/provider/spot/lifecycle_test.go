package spot_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

func start(t *testing.T, behaviours ...sim.Behaviour) (*acctest.Cloud, *driver) {
	t.Helper()
	t.Parallel()
	cloud := acctest.Start(t)
	for _, behaviour := range behaviours {
		cloud.Behaviours.Set(behaviour, true)
	}
	return cloud, newDriver(t, cloud)
}

func expectNoWrite(t *testing.T, cloud *acctest.Cloud) {
	t.Helper()
	if writes := cloud.Log.All().Writes(); len(writes) > 0 {
		t.Errorf("want no write, got %q", writes.Operations())
	}
}

// expectUntouched compares the cluster with an earlier view, apart from the named arrays.
func expectUntouched(t *testing.T, cloud *acctest.Cloud, before cyclesim.View, except ...string) {
	t.Helper()
	after := cluster(cloud)
	for _, name := range except {
		delete(after.Arrays, name)
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("the rest of the cluster changed: %s", diff)
	}
}

func expectGone(t *testing.T, cloud *acctest.Cloud, name string) {
	t.Helper()
	if array, remains := cluster(cloud).Arrays[name]; remains {
		expectAttributes(t, array, map[string]string{"maxcount": "0", "configuration.autoscale.enabled": "false"})
		if array.Nodes > 0 {
			t.Errorf("%d nodes still run", array.Nodes)
		}
	}
}

func TestLifecycleUnderEachBehaviour(t *testing.T) {
	t.Parallel()
	each := []sim.Behaviour{
		cyclesim.RemovesDefinitions, cyclesim.AcceptsAnyRemoval, cyclesim.DropsOmittedArrays,
		cyclesim.EditsOutlastImport, cyclesim.MasksPasswords, cyclesim.OtherRecordForm,
	}
	cases := map[string][]sim.Behaviour{"none": nil, "all": each}
	for _, behaviour := range each {
		cases[string(behaviour)] = []sim.Behaviour{behaviour}
	}
	for name, behaviours := range cases {
		t.Run(name, func(t *testing.T) {
			cloud, d := start(t, behaviours...)
			change(t, cloud, "htc", 2, nil)
			before := cluster(cloud)
			sibling, siblingConfig := newDriver(t, cloud), sound(arguments{"name": "steady", "interruptible": false})
			sibling.converge(siblingConfig)

			full := sound(arguments{
				"machine_types": []string{"Standard_F72s_v2", "Standard_F48s_v2"}, "max_price": 0.19001, "initial_count": 2, "max_scale_set_size": 20,
				"attributes":    arguments{"Tags.note": "a, b # [c]", "Zone": "1,2", "Priority": "7"},
				"configuration": arguments{"slurm.dynamic_feature": "dyn", "app.version": "1.10"},
			})
			d.converge(full).ok("[scheduler-step]", "azslurm scale")
			if array := cluster(cloud).Arrays["spot"]; !array.Activated || array.Nodes != 2 {
				t.Errorf("the array is %+v", array)
			}
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{
				"interruptible": "true", "maxprice": "0.19001", "tags.note": `"a, b # [c]"`, "zone": `["1","2"]`, "priority": "7",
				"configuration.app.version": `"1.10"`, "configuration.slurm.partition": `"spot"`,
			})

			d.converge(sound(arguments{"max_count": nil, "machine_types": []string{"Standard_F2s_v2"}})).ok("[nodearray-nodes]")
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{
				"maxprice": "-1", "tags.note": "", "azure.maxscalesetsize": "", "configuration.app.version": "", "maxcount": "100",
			})
			sibling.plan(siblingConfig).changes()

			destroyed := d.destroy().ok("terminates its 2 nodes", "[scheduler-step]")
			_, remains := cluster(cloud).Arrays["spot"]
			if remains == slices.Contains(behaviours, cyclesim.RemovesDefinitions) || remains != strings.Contains(destroyed.String(), "disabled") {
				t.Errorf("remains = %t after:\n%s", remains, destroyed)
			}
			expectGone(t, cloud, "spot")

			d.plan(sound()).ok()
			d.converge(sound())
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "10", "configuration.autoscale.enabled": "true"})
			sibling.plan(siblingConfig).changes()
			expectUntouched(t, cloud, before, "spot", "steady")
		})
	}
}

func TestAMissingClusterIsNeverCreated(t *testing.T) {
	cloud, d := start(t)
	d.apply(sound(arguments{"cluster": "research-2"})).fails("[check-postponed]", `"research"`, "never creates a cluster")
	expectNoWrite(t, cloud)

	d.converge(sound())
	cloud.CycleCloud.Delete(cyclesim.Cluster)
	if d.plan(sound()).ok(); d.state != nil {
		t.Error("the array outlived its cluster in state")
	}
}

func TestAStoppedClusterStaysStopped(t *testing.T) {
	cloud, d := start(t)
	if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: cyclesim.Cluster, Template: cyclesim.Template}); err != nil {
		t.Fatal(err)
	}
	if o := d.converge(sound(arguments{"initial_count": 1})); len(o.diagnostics) > 0 {
		t.Errorf("a stopped scheduler needs no step:\n%s", o)
	}
	if view := cluster(cloud); view.Started || view.Arrays["spot"].Nodes > 0 {
		t.Errorf("the cluster is %+v", view)
	}
}

func TestParametersAreNeverReset(t *testing.T) {
	cloud, d := start(t, cyclesim.MasksPasswords)
	template := cyclesim.Template + "[[parameter Note]]\n"
	if err := cloud.CycleCloud.Import(cyclesim.Import{
		Cluster: cyclesim.Cluster, Template: template, Started: true, Parameters: map[string]json.RawMessage{"MaxHPCNodes": json.RawMessage("3")},
	}); err != nil {
		t.Fatal(err)
	}
	before, config := cluster(cloud), sound(arguments{"cluster_template": template})

	d.configure("secret_parameters", nil)
	d.plan(config).fails("masks AccountingPassword", "secret_parameters")
	d.configure("secret_parameters", arguments{"research/AccountingPassword": "wrong"})
	d.plan(config).fails("[template-stale]", "password ($AccountingPassword) differs")
	d.configure("secret_parameters", arguments{"research/AccountingPassword": cyclesim.Secret})
	d.plan(sound(config, arguments{"template_parameters": arguments{"MaxHPCNodes": "4"}})).fails("[template-stale]", "hpc: MaxCount")
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "Query", Times: 2})
	d.apply(config).fails("[check-postponed]", "would otherwise reset")
	expectNoWrite(t, cloud)

	config["template_parameters"] = arguments{"Note": "mine"}
	d.converge(config)
	before.Parameters["Note"] = `"mine"`
	expectUntouched(t, cloud, before, "spot")

	if err := cloud.CycleCloud.Import(cyclesim.Import{
		Cluster: cyclesim.Cluster, Template: template, Started: true, Parameters: map[string]json.RawMessage{"Note": json.RawMessage(`"theirs"`)},
	}); err != nil {
		t.Fatal(err)
	}
	d.plan(config).changes("template_parameters")
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "Query"})
	d.plan(config).ok("[check-postponed]")
}

func TestATemplateThatGoesStaleAfterThePlanStopsTheWrite(t *testing.T) {
	cloud, d := start(t)
	d.beforeWrite = func(ctx context.Context) context.Context {
		change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
		return ctx
	}
	d.apply(sound()).fails("[template-stale]", "7 on the server")
	expectNoWrite(t, cloud)
	if d.state != nil {
		t.Error("an array that was never written is in state")
	}
	d.apply(sound(arguments{"checks": arguments{"template-stale": "warning"}})).ok("Other nodearrays changed", "htc: MaxCount")
}

func TestTheReadBackFindsWhatCouldNotBeForeseen(t *testing.T) {
	_, d := start(t)
	lacking := strings.Replace(cyclesim.Template, "slurm.default_partition = true", "", 1)
	d.apply(sound(arguments{"cluster_template": lacking})).fails("[template-stale]", "hpc: Configuration.slurm.default_partition")
}

func TestAStaleTemplateOnlyWarnsOnRefreshAndDestroy(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound(arguments{"initial_count": 1}))
	change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
	d.plan(sound(arguments{"initial_count": 1})).ok("WARNING: [template-stale]")
	d.plan(sound()).fails("ERROR: [template-stale]")

	cloud.Log.Clear()
	d.destroy().ok("can still start nodes", "has gone stale")
	if len(cloud.Log.All().Of("ImportCluster")) > 0 || cluster(cloud).Arrays["spot"].Nodes > 0 {
		t.Errorf("calls: %q", cloud.Log.All().Operations())
	}
	d.converge(sound(arguments{"cluster_template": strings.Replace(cyclesim.Template, "MaxCount = 100", "MaxCount = 7", 1)})).ok("taken over")
}

func TestDrift(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	change(t, cloud, "spot", 0, arguments{"Unrelated": 1, "MachineType": "standard_f72s_v2"})
	d.plan(sound()).changes()
	change(t, cloud, "spot", 0, arguments{"Configuration.slurm.default_partition": true})
	d.plan(sound()).changes("template_section")
	change(t, cloud, "spot", 0, arguments{"Interruptible": false, "MaxCount": 3})
	d.plan(sound()).changes("interruptible", "max_count", "template_section")

	newDriver(t, cloud).converge(sound(arguments{"name": "sibling"}))
	expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "3", "interruptible": "false"})
	d.converge(sound())
	expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "10", "interruptible": "true", "unrelated": "1"})
}

func TestAnEditThatOutlastsTheImportIsReported(t *testing.T) {
	cloud, d := start(t, cyclesim.EditsOutlastImport)
	d.converge(sound())
	change(t, cloud, "spot", 0, arguments{"MaxCount": 3})
	d.apply(sound()).fails("MaxCount is 3 on the server and 10")
	d.destroy().ok("can still start nodes", "MaxCount is 3 on the server and 0")
}

func TestAnEditThatCannotBeWrittenBackHoldsUpNothing(t *testing.T) {
	cloud, d := start(t, cyclesim.EditsOutlastImport)
	config := sound(arguments{"attributes": arguments{"Note": "plain"}})
	d.converge(config)
	change(t, cloud, "spot", 0, arguments{"Note": "costs $5"})
	d.plan(config).changes("attributes", "template_section")
	newDriver(t, cloud).converge(sound(arguments{"name": "sibling"}))
	d.destroy().ok("disabled")
	expectGone(t, cloud, "spot")
}

func TestARefusalThatEchoesTheParametersShowsNoSecret(t *testing.T) {
	cloud, d := start(t)
	if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: cyclesim.Cluster, Template: cyclesim.Template, Parameters: map[string]json.RawMessage{
		"Innocent": json.RawMessage(`"hunter2 & \"co\""`), "Nested": json.RawMessage(`{"list": ["hunter2-again"]}`),
	}}); err != nil {
		t.Fatal(err)
	}
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "ImportCluster"})
	refused := d.apply(sound())
	if refused.fails("403", "westus2", "(redacted)"); strings.Contains(refused.String(), "hunter2") || d.state != nil {
		t.Errorf("in state: %t, after:\n%s", d.state != nil, refused)
	}
}

func TestChecksAndWorkloadWriteNothing(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	cloud.Log.Clear()
	d.converge(sound(arguments{
		"checks": arguments{"spot-workload": "off"}, "workload": arguments{"retry_safe": false}, "timeouts": arguments{"create": "1m"},
	}))
	expectNoWrite(t, cloud)
}

func TestAPriceRiseNeverTrapsAnExistingArray(t *testing.T) {
	cloud, d := start(t)
	config := sound(arguments{"max_price": 0.2})
	d.converge(config)
	if err := cloud.Azure.Set(azuresim.Market{SpotPrices: map[string]float64{"Standard_F72s_v2": 0.5}}); err != nil {
		t.Fatal(err)
	}
	d.apply(sound(config, arguments{"max_count": 5})).ok("WARNING: [spot-price-low]")
	d.plan(sound(arguments{"max_price": 0.3})).fails("[spot-price-low]")
	d.destroy().ok()
}

func TestWithoutAzureTheStatusServes(t *testing.T) {
	cloud, d := start(t)
	delete(d.settings, "azure")
	// The second plan is quiet, though the array's family quota reads 0.
	d.converge(sound()).ok("[check-postponed]", "azure.subscription_id")
	d.plan(sound(arguments{"max_count": 100})).ok("[spot-quota]", "7200", "4000")
	if calls := cloud.Log.All().To(azuresim.Service); len(calls) > 0 {
		t.Errorf("Azure was called: %q", calls.Operations())
	}
}

func TestADeniedAzureReadIsSaid(t *testing.T) {
	cloud, d := start(t)
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Service: azuresim.Service, Times: sim.Always})
	d.apply(sound(arguments{"max_price": 0.01})).ok("[check-postponed]", "spot-size", "spot-quota", "spot-price-low", "AuthorizationFailed")
}

func TestOffline(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	cloud.Log.Clear()
	d.settings["offline"] = true
	d.plan(sound()).ok("not refreshed")
	d.plan(sound(arguments{"partition": "hpc"})).fails("[nodearray-partition]")
	d.apply(sound(arguments{"max_count": 1})).fails("offline")
	d.destroy().fails("offline")
	d.importArray("research,htc").fails("offline")
	if calls := cloud.Log.All(); len(calls) > 0 {
		t.Errorf("calls: %q", calls.Operations())
	}
}

func TestProviderFaultsNameTheArgument(t *testing.T) {
	_, d := start(t)
	d.configure("password", "wrong")
	d.plan(sound()).fails("401")
	delete(d.settings, "cyclecloud")
	d.apply(sound()).fails("[check-postponed]", "CYCLECLOUD_URL")
}

func TestEnvironmentVariables(t *testing.T) {
	cloud := acctest.Start(t)
	url, _ := cloud.ListenTLS(t, false)
	for name, value := range cloud.Environment() {
		t.Setenv(name, value)
	}
	t.Setenv("CYCLECLOUD_URL", url+cyclesim.Path)
	t.Setenv("CYCLECLOUD_INSECURE_SKIP_VERIFY", "1")
	d := &driver{t: t, settings: arguments{}}
	d.converge(sound())

	t.Setenv("CYCLECLOUD_SECRET_PARAMETERS", cyclesim.Secret)
	t.Setenv("CYCLECLOUD_MAX_RETRIES", "many")
	d.plan(sound()).fails("must be a JSON object", "must be a whole number")
}

func TestImportOfAnArrayFromTheTemplate(t *testing.T) {
	cloud, d := start(t)
	d.importArray("htc").fails("CLUSTER,NAME")
	d.importArray("research,HTC").fails(`Did you mean "htc"?`)
	d.importArray("other,htc").fails("no such cluster")
	d.importArray("research,htc").ok()
	d.destroy().ok("imported and never applied")

	d.importArray("research,htc").ok()
	config := sound(arguments{"name": "htc", "extends": []string{"nodearraybase"}, "image_name": "cycle.image.ubuntu22"})
	d.converge(config)
	// The template still has the old htc, which another array's write must not bring back.
	newDriver(t, cloud).converge(sound())
	d.plan(config).changes()
}

func TestAnArrayThatWasTakenOverIsLeftAlone(t *testing.T) {
	cloud, first := start(t)
	second := newDriver(t, cloud)
	first.converge(sound())
	first.beforeWrite = func(ctx context.Context) context.Context {
		second.converge(sound(arguments{"max_count": 5})).ok("taken over")
		return ctx
	}
	first.destroy().ok()
	second.plan(sound(arguments{"max_count": 5})).changes()

	change(t, cloud, "spot", 1, nil)
	first.plan(sound()).fails("[nodearray-name]")
}

func TestDestroySparesANodeOfTheSameName(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound(arguments{"name": "htc-1"}))
	change(t, cloud, "htc", 1, nil)
	d.destroy().ok("disabled")
	if calls := cloud.Log.All().Of("RemoveNodes", "TerminateNodes"); len(calls) > 0 {
		t.Errorf("calls: %q", calls.Operations())
	}
}

// TestStockTemplates imports each vendor's template into the sandbox, and adds an array for its scheduler.
func TestStockTemplates(t *testing.T) {
	t.Parallel()
	for file, array := range map[string]arguments{
		"slurm.txt":      {"scheduler": "slurm", "extends": []string{"htc"}},
		"openpbs.txt":    {"scheduler": "pbspro", "extends": []string{"execute"}},
		"gridengine.txt": {"scheduler": "gridengine", "extends": []string{"htc"}},
		"lsf.txt":        {"scheduler": "lsf", "extends": []string{"ondemand"}, "subnet_id": "hpc/main/compute"},
		"htcondor.txt":   {"scheduler": "htcondor", "extends": []string{"execute"}},
	} {
		t.Run(file, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("../../../../shared/samples/cyclecloud", file))
			if err != nil {
				t.Skip("no sample templates beside the checkout")
			}
			cloud, d := start(t)
			if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: "stock", Template: string(text), Started: true}); err != nil {
				t.Fatal(err)
			}
			config := sound(array, arguments{"cluster": "stock", "cluster_template": string(text), "image_name": "cycle.image.ubuntu22"})
			if o := d.converge(config).ok("[scheduler-step]"); len(o.diagnostics) != 1 {
				t.Errorf("want only the scheduler's step:\n%s", o)
			}
			d.destroy().ok("disabled")
		})
	}
}

func TestEveryScheduler(t *testing.T) {
	t.Parallel()
	for scheduler, key := range map[string]string{
		"slurm": "slurm.partition", "pbspro": "pbspro.slot_type", "gridengine": "gridengine.slot_type", "htcondor": "htcondor.slot_type", "lsf": "",
	} {
		t.Run(scheduler, func(t *testing.T) {
			cloud, d := start(t)
			config := sound(arguments{"scheduler": scheduler, "cluster_template": strings.ReplaceAll(cyclesim.Template, "/slurm:", "/"+scheduler+":")})
			d.converge(config).ok("[scheduler-step]")
			if key != "" {
				expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"configuration." + key: `"spot"`})
				change(t, cloud, "spot", 0, arguments{"Configuration." + key: "other"})
				d.plan(config).changes("partition", "template_section")
				d.converge(config)
			}
			imported := newDriver(t, cloud)
			imported.importArray("research,spot").ok()
			imported.plan(config).changes("cluster_template")
			d.destroy().ok()
			expectGone(t, cloud, "spot")
		})
	}
}
