package spot_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// ownHTC manages the array that the template calls htc.
var ownHTC = batch(`name = "htc"`, `extends = ["nodearraybase"]`, `image_name = "cycle.image.ubuntu22"`)

func importBlock(to, id string) string {
	return fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", to, id)
}

func TestImportOfAnArrayFromTheTemplate(t *testing.T) {
	cloud, w := start(t)
	w.plan(ownHTC + importBlock(address, "htc")).Fails("CLUSTER,NAME")
	w.plan(ownHTC + importBlock(address, "research,HTC")).Fails(`Did you mean "htc"?`)
	w.plan(ownHTC + importBlock(address, "other,htc")).Fails("no such cluster")
	w.configure(ownHTC).Run("import", address, "research,htc").OK()
	w.apply("").OK().Warns("imported and never applied")

	w.converge(ownHTC + importBlock(address, "research,htc"))
	// The template still has the old htc, which another array's write must not bring back.
	newWorkspace(t, cloud).converge(batch())
	w.expectChanges(ownHTC)

	// Nor may the old htc stand in the way of creating the array again.
	w.apply("").OK().Warns("disabled")
	w.converge(ownHTC)
	expectAttributes(t, cluster(cloud).Arrays["htc"], map[string]string{"maxcount": "10", "configuration.autoscale.enabled": "true"})
}

func TestOnlyAWriteNeedsTheTemplate(t *testing.T) {
	cloud, w := start(t)
	w.plan(batch(`cluster_template = null`)).Fails("needs cluster_template")
	w.apply(batch()).OK()

	imported := newWorkspace(t, cloud)
	imported.configure(batch()).Run("import", address, "research,spot").OK()
	imported.expectChanges(batch(`cluster_template = null`))
	imported.plan(batch(`cluster_template = null`, `max_count = 5`)).Fails("needs cluster_template")
}

func TestGeneratedConfigurationChangesOnlyWhatIsEdited(t *testing.T) {
	cloud, w := start(t)
	_, generated := w.configure(importBlock(address, "research,hpc")).GenerateConfig()
	if !strings.Contains(generated, `"slurm.default_partition" = "true"`) {
		t.Errorf("the array would stop being the default partition:\n%s", generated)
	}
	w.Converge().Quiet()
	expectNoWrite(t, cloud)

	want := cluster(cloud).Arrays["hpc"].Attributes
	edited := regexp.MustCompile(`cluster_template += null`).ReplaceAllString(generated, `cluster_template = file("slurm.txt")`)
	w.WriteFile("generated.tf", regexp.MustCompile(`max_count += 16`).ReplaceAllString(edited, "max_count = 0")).Converge().Findings("warning scheduler-step")
	got := cluster(cloud).Arrays["hpc"].Attributes
	want["maxcount"], want["configuration.terraform_provider_hpc"] = "0", got["configuration.terraform_provider_hpc"]
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the first write changed more than max_count: %s", diff)
	}
}
