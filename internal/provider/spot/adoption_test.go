package spot_test

import (
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

// ownHTC manages the array that the template calls htc.
func ownHTC(changes ...arguments) arguments {
	return sound(append([]arguments{{"name": "htc", "extends": []string{"nodearraybase"}, "image_name": "cycle.image.ubuntu22"}}, changes...)...)
}

func TestImportOfAnArrayFromTheTemplate(t *testing.T) {
	cloud, d := start(t)
	d.Import(address, "htc").Fails("CLUSTER,NAME")
	d.Import(address, "research,HTC").Fails(`Did you mean "htc"?`)
	d.Import(address, "other,htc").Fails("no such cluster")
	d.Import(address, "research,htc").OK()
	d.destroy().OK("imported and never applied")

	d.Import(address, "research,htc").OK()
	d.converge(ownHTC())
	// The template still has the old htc, which another array's write must not bring back.
	newDriver(t, cloud).converge(sound())
	d.expectChanges(ownHTC())
}

func TestAnImportedArrayCanBeDestroyedAndCreatedAgain(t *testing.T) {
	cloud, d := start(t)
	d.Import(address, "research,htc").OK()
	d.converge(ownHTC())
	d.destroy().OK("disabled")
	d.converge(ownHTC())
	expectAttributes(t, cluster(cloud).Arrays["htc"], map[string]string{"maxcount": "10", "configuration.autoscale.enabled": "true"})
}

func TestTheFirstWriteAfterAnImportSaysWhatItDrops(t *testing.T) {
	cloud, d := start(t)
	template := strings.Replace(cyclesim.Template, "MaxCount = 100", "MaxCount = 100\nKeepAlive = true\n[[[volume scratch]]]\nSize = 512", 1)
	if err := cloud.CycleCloud.Import(cyclesim.Import{Cluster: cyclesim.Cluster, Template: template, Started: true}); err != nil {
		t.Fatal(err)
	}
	d.Import(address, "research,htc").OK()
	d.converge(ownHTC(arguments{"cluster_template": template})).OK("[nodearray-base]", "KeepAlive", "[[[volume scratch]]]")
}

func TestOnlyAWriteNeedsTheTemplate(t *testing.T) {
	cloud, d := start(t)
	without := sound(arguments{"cluster_template": nil})
	d.plan(without).Fails("needs cluster_template")
	d.converge(sound())

	imported := newDriver(t, cloud)
	imported.Import(address, "research,spot").OK()
	imported.expectChanges(without)
	imported.plan(sound(without, arguments{"max_count": 5})).Fails("needs cluster_template")
}

func TestAccGeneratedConfigurationPlansNoChange(t *testing.T) {
	cloud, r := startCLI(t)
	r.Write(cloud.Config("import {\n  to = " + address + "\n  id = \"research,hpc\"\n}\n"))
	if _, generated := r.GenerateConfig(); !strings.Contains(generated, `"slurm.default_partition" = "true"`) {
		t.Errorf("the array would stop being the default partition:\n%s", generated)
	}
	r.Converge().Quiet()
	expectNoWrite(t, cloud)
}
