package spot_test

import (
	"context"
	"encoding/json"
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
			d.converge(full).OK("[scheduler-step]", "azslurm scale")
			if array := cluster(cloud).Arrays["spot"]; !array.Activated || array.Nodes != 2 {
				t.Errorf("the array is %+v", array)
			}
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{
				"interruptible": "true", "maxprice": "0.19001", "tags.note": `"a, b # [c]"`, "zone": `["1","2"]`, "priority": "7",
				"configuration.app.version": `"1.10"`, "configuration.slurm.partition": `"spot"`,
			})

			d.converge(sound(arguments{"max_count": nil, "machine_types": []string{"Standard_F2s_v2"}})).OK("[nodearray-nodes]")
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{
				"maxprice": "-1", "tags.note": "", "azure.maxscalesetsize": "", "configuration.app.version": "", "maxcount": "100",
			})
			sibling.expectChanges(siblingConfig)

			destroyed := d.destroy().OK("terminates its 2 nodes", "[scheduler-step]")
			_, remains := cluster(cloud).Arrays["spot"]
			if remains == slices.Contains(behaviours, cyclesim.RemovesDefinitions) || remains != strings.Contains(destroyed.String(), "disabled") {
				t.Errorf("remains = %t after:\n%s", remains, destroyed)
			}
			expectGone(t, cloud, "spot")

			d.plan(sound()).OK()
			d.converge(sound())
			expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "10", "configuration.autoscale.enabled": "true"})
			sibling.expectChanges(siblingConfig)
			expectUntouched(t, cloud, before, "spot", "steady")
		})
	}
}

func TestAMissingClusterIsNeverCreated(t *testing.T) {
	cloud, d := start(t)
	d.apply(sound(arguments{"cluster": "research-2"})).Fails("[check-postponed]", `"research"`, "never creates a cluster")
	expectNoWrite(t, cloud)

	d.converge(sound())
	cloud.CycleCloud.Delete(cyclesim.Cluster)
	if d.plan(sound()).OK(); len(d.State) > 0 {
		t.Error("the array outlived its cluster in state")
	}
}

func TestAStoppedClusterStaysStopped(t *testing.T) {
	cloud, d := start(t)
	if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: cyclesim.Cluster, Template: cyclesim.Template}); err != nil {
		t.Fatal(err)
	}
	if o := d.converge(sound(arguments{"initial_count": 1})); len(o.Diagnostics) > 0 {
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
	d.plan(config).Fails("masks AccountingPassword", "secret_parameters")
	d.configure("secret_parameters", arguments{"research/AccountingPassword": "wrong"})
	d.plan(config).Fails("[template-stale]", "password ($AccountingPassword) differs")
	d.configure("secret_parameters", arguments{"research/AccountingPassword": cyclesim.Secret})
	d.plan(sound(config, arguments{"template_parameters": arguments{"MaxHPCNodes": "4"}})).Fails("[template-stale]", "hpc: MaxCount")
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "Query", Times: sim.Always})
	d.apply(config).Fails("[check-postponed]", "would otherwise reset")
	cloud.Faults.Clear()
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
	d.expectChanges(config, "template_parameters")
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "Query"})
	d.plan(config).OK("[check-postponed]")
}

func TestATemplateThatGoesStaleAfterThePlanStopsTheWrite(t *testing.T) {
	cloud, d := start(t)
	d.BeforeWrite = func(ctx context.Context) context.Context {
		change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
		return ctx
	}
	d.apply(sound()).Fails("[template-stale]", "7 on the server")
	expectNoWrite(t, cloud)
	if len(d.State) > 0 {
		t.Error("an array that was never written is in state")
	}
	d.apply(sound(arguments{"checks": arguments{"template-stale": "warning"}})).OK("Other nodearrays changed", "htc: MaxCount")
}

func TestTheReadBackFindsWhatCouldNotBeForeseen(t *testing.T) {
	_, d := start(t)
	lacking := strings.Replace(cyclesim.Template, "slurm.default_partition = true", "", 1)
	d.apply(sound(arguments{"cluster_template": lacking})).Fails("[template-stale]", "hpc: Configuration.slurm.default_partition")
}

func TestAStaleTemplateOnlyWarnsOnRefreshAndDestroy(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound(arguments{"initial_count": 1}))
	change(t, cloud, "htc", 0, arguments{"MaxCount": 7})
	d.plan(sound(arguments{"initial_count": 1})).OK("WARNING: [template-stale]")
	d.plan(sound()).Fails("ERROR: [template-stale]")

	cloud.Log.Clear()
	d.destroy().OK("can still start nodes", "has gone stale")
	if len(cloud.Log.All().Of("ImportCluster")) > 0 || cluster(cloud).Arrays["spot"].Nodes > 0 {
		t.Errorf("calls: %q", cloud.Log.All().Operations())
	}
	d.converge(sound(arguments{"cluster_template": strings.Replace(cyclesim.Template, "MaxCount = 100", "MaxCount = 7", 1)})).OK("taken over")
}

func TestAnEditOfABaseNeedsTheSchedulersStep(t *testing.T) {
	_, d := start(t)
	withBase := func(zone string) arguments {
		base := "[[node mine]]\nAbstract = true\nZone = " + zone + "\n[parameters "
		return sound(arguments{"extends": []string{"htc", "mine"}, "cluster_template": strings.Replace(cyclesim.Template, "[parameters ", base, 1)})
	}
	d.converge(withBase("1"))
	d.converge(withBase("2")).OK("[scheduler-step]")
}

func TestDrift(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	change(t, cloud, "spot", 0, arguments{"Unrelated": 1, "MachineType": "standard_f72s_v2"})
	d.expectChanges(sound())
	change(t, cloud, "spot", 0, arguments{"Configuration.slurm.default_partition": true})
	d.expectChanges(sound(), "template_section")
	change(t, cloud, "spot", 0, arguments{"Interruptible": false, "MaxCount": 3})
	d.expectChanges(sound(), "interruptible", "max_count", "template_section")

	newDriver(t, cloud).converge(sound(arguments{"name": "sibling"}))
	expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "3", "interruptible": "false"})
	d.converge(sound())
	expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"maxcount": "10", "interruptible": "true", "unrelated": "1"})
}

func TestAnEditThatOutlastsTheImportIsReported(t *testing.T) {
	cloud, d := start(t, cyclesim.EditsOutlastImport)
	d.converge(sound())
	change(t, cloud, "spot", 0, arguments{"MaxCount": 3})
	d.apply(sound()).Fails("MaxCount is 3 on the server and 10")
	d.destroy().OK("can still start nodes", "MaxCount is 3 on the server and 0")
}

func TestAnEditThatCannotBeWrittenBackHoldsUpNothing(t *testing.T) {
	cloud, d := start(t, cyclesim.EditsOutlastImport)
	config := sound(arguments{"attributes": arguments{"Note": "plain"}})
	d.converge(config)
	change(t, cloud, "spot", 0, arguments{"Note": "costs $5"})
	d.expectChanges(config, "attributes", "template_section")
	newDriver(t, cloud).converge(sound(arguments{"name": "sibling"}))
	d.destroy().OK("disabled")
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
	if refused.Fails("403", "westus2", "(redacted)"); strings.Contains(refused.String(), "hunter2") || len(d.State) > 0 {
		t.Errorf("in state: %t, after:\n%s", len(d.State) > 0, refused)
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
	d.apply(sound(config, arguments{"max_count": 5})).OK("WARNING: [spot-price-low]")
	d.plan(sound(arguments{"max_price": 0.3})).Fails("[spot-price-low]")
	d.destroy().OK()
}

func TestWithoutAzureTheStatusServes(t *testing.T) {
	cloud, d := start(t)
	delete(d.Provider, "azure")
	// The second plan is quiet, though the array's family quota reads 0.
	d.converge(sound()).OK("[check-postponed]", "azure.subscription_id")
	d.plan(sound(arguments{"max_count": 100})).OK("[spot-quota]", "7200", "4000")
	if calls := cloud.Log.All().To(azuresim.Service); len(calls) > 0 {
		t.Errorf("Azure was called: %q", calls.Operations())
	}
}

func TestADeniedAzureReadIsSaid(t *testing.T) {
	cloud, d := start(t)
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Service: azuresim.Service, Times: sim.Always})
	d.apply(sound(arguments{"max_price": 0.01})).OK("[check-postponed]", "spot-size", "spot-quota", "spot-price-low", "AuthorizationFailed")
}

func TestOffline(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound())
	cloud.Log.Clear()
	d.Provider["offline"] = true
	d.plan(sound()).OK("not refreshed")
	d.plan(sound(arguments{"partition": "hpc"})).Fails("[nodearray-partition]")
	d.apply(sound(arguments{"max_count": 1})).Fails("offline")
	d.destroy().Fails("offline")
	d.Import(address, "research,htc").Fails("offline")
	if calls := cloud.Log.All(); len(calls) > 0 {
		t.Errorf("calls: %q", calls.Operations())
	}
}

func TestProviderFaultsNameTheArgument(t *testing.T) {
	_, d := start(t)
	d.configure("password", "wrong")
	d.plan(sound()).Fails("401")
	delete(d.Provider, "cyclecloud")
	d.apply(sound()).Fails("[check-postponed]", "CYCLECLOUD_URL")
}

func TestEnvironmentVariables(t *testing.T) {
	cloud := acctest.Start(t)
	url, _ := cloud.ListenTLS(t, false)
	for name, value := range cloud.Environment() {
		t.Setenv(name, value)
	}
	t.Setenv("CYCLECLOUD_URL", url+cyclesim.Path)
	t.Setenv("CYCLECLOUD_INSECURE_SKIP_VERIFY", "1")
	d := driverWith(t, arguments{})
	d.converge(sound())

	t.Setenv("CYCLECLOUD_SECRET_PARAMETERS", cyclesim.Secret)
	t.Setenv("CYCLECLOUD_MAX_RETRIES", "many")
	d.plan(sound()).Fails("must be a JSON object", "must be a whole number")
}

func TestAnArrayThatWasTakenOverIsLeftAlone(t *testing.T) {
	cloud, first := start(t)
	second := newDriver(t, cloud)
	first.converge(sound())
	first.BeforeWrite = func(ctx context.Context) context.Context {
		second.converge(sound(arguments{"max_count": 5})).OK("taken over")
		return ctx
	}
	first.destroy().OK()
	second.expectChanges(sound(arguments{"max_count": 5}))

	change(t, cloud, "spot", 1, nil)
	first.plan(sound()).Fails("[nodearray-name]")
}

func TestDestroySparesANodeOfTheSameName(t *testing.T) {
	cloud, d := start(t)
	d.converge(sound(arguments{"name": "htc-1"}))
	change(t, cloud, "htc", 1, nil)
	d.destroy().OK("disabled")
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
			text := sample(t, file)
			cloud, d := start(t)
			if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: "stock", Template: text, Started: true}); err != nil {
				t.Fatal(err)
			}
			config := sound(array, arguments{"cluster": "stock", "cluster_template": text, "image_name": "cycle.image.ubuntu22"})
			if o := d.converge(config).OK("[scheduler-step]"); len(o.Diagnostics) != 1 {
				t.Errorf("want only the scheduler's step:\n%s", o)
			}
			d.destroy().OK("disabled")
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
			d.converge(config).OK("[scheduler-step]")
			if key != "" {
				expectAttributes(t, cluster(cloud).Arrays["spot"], map[string]string{"configuration." + key: `"spot"`})
				change(t, cloud, "spot", 0, arguments{"Configuration." + key: "other"})
				d.expectChanges(config, "partition", "template_section")
				d.converge(config)
			}
			imported := newDriver(t, cloud)
			imported.Import(address, "research,spot").OK()
			imported.expectChanges(config, "cluster_template")
			d.destroy().OK()
			expectGone(t, cloud, "spot")
		})
	}
}
