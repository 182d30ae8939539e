package nodearray

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

func TestTemplateStale(t *testing.T) {
	const stale = "error template-stale"
	tests := map[string]struct {
		edits         []string
		chosen        map[string]string
		want, mention string
	}{
		"current":                      {},
		"another expression":           {edits: []string{"1 + 1", "2 + 2"}},
		"another default":              {edits: []string{"DefaultValue = 100", "DefaultValue = 5"}},
		"another letter case":          {edits: []string{"Standard_F2s_v2", "standard_f2s_v2", "MaxCount = $Max", "maxcount = $MAX"}},
		"the same parameter":           {chosen: map[string]string{"Max": "8"}},
		"another literal":              {edits: []string{"F2s", "F4s"}, want: stale, mention: "htc: MachineType is Standard_F2s_v2 on the server and Standard_F4s_v2"},
		"in a base":                    {edits: []string{"westus2", "eastus"}, want: stale, mention: "Region"},
		"another parameter":            {chosen: map[string]string{"max": "9"}, want: stale, mention: "MaxCount ($Max) is 8.0 on the server and 9"},
		"a dropped limit":              {edits: []string{"MaxCount = $Max", ""}, want: stale, mention: "unset in the template"},
		"another secret":               {edits: []string{"$Password", "old"}, want: stale, mention: "db.password differs"},
		"a parameter in an expression": {edits: []string{"1 + 1", "other + 1"}, chosen: map[string]string{"Other": "1"}, want: stale, mention: "Computed depends on Other"},
		"one that keeps its value":     {edits: []string{"1 + 1", "Max + 1"}, chosen: map[string]string{"Max": "8"}},
		"a parameter that the form can exclude": {
			edits:  []string{"Computed = ${1 + 1}", "MaxPrice = $Cap", "[parameters P]", "[parameters P]\n[[parameter Cap]]\nConditions.Excluded := true"},
			chosen: map[string]string{"Cap": "0.5"}, want: stale, mention: "MaxPrice ($Cap)",
		},
		"an extra array": {edits: []string{"[parameters P]", "[[nodearray gpu]]\n[parameters P]"}, want: stale, mention: "gpu: is not in the cluster"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			findings, err := Rehearse(Facts{Spec: soundSpec(), Template: template(t, test.edits...), TemplateParameters: test.chosen, Live: snapshot()})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, findings, test.want, test.mention)
		})
	}
}

func TestADestroyedArrayIsNotEnabledAgainByTheTemplate(t *testing.T) {
	live := snapshot()
	record := live.Status.Arrays[0].Record
	record.Set(keyAutoscale, cctemplate.BoolOf(false))
	record.Set(keyMark, mark{name: "htc", extends: []string{"a-base-that-this-template-lacks"}, retired: true}.value())
	findings, err := Rehearse(Facts{Spec: soundSpec(), Template: template(t), Live: live})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, findings, "error template-stale", "enabled again")
}

// A commit hash can look like a number with an exponent too large to hold.
func TestAHashIsText(t *testing.T) {
	const hash = "52e1234"
	live := snapshot()
	live.Status.Arrays[0].Record.Set("Commit", cctemplate.TextOf(hash))
	spec := soundSpec()
	spec.Attributes = map[string]string{"Commit": hash}
	if section, err := spec.Section(); !strings.Contains(section, `Commit = "`+hash+`"`) {
		t.Errorf("the hash is not quoted (%v):\n%s", err, section)
	}
	draft, err := NewDraft(template(t, "Computed =", "Commit = "+hash+"\nComputed ="), Definition{Spec: spec}, nil, *live)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, draft.Stale(), "", "")
}

func TestCollateral(t *testing.T) {
	draft, err := NewDraft(template(t), Definition{Spec: soundSpec()}, nil, *snapshot())
	if err != nil {
		t.Fatal(err)
	}
	after := snapshot().Status
	after.Arrays[0].Record.Set("State", cctemplate.TextOf("Activated"))
	expect(t, draft.Collateral(after), "", "")
	after.Arrays[0].Record.Set("Configuration.db.password", cctemplate.Value{})
	expect(t, draft.Collateral(after), "error template-stale", "htc: Configuration.db.password")
	expect(t, draft.Collateral(&Status{}), "error template-stale", "htc: is gone")
}

func TestParametersToSend(t *testing.T) {
	tests := map[string]struct {
		live            string
		chosen, secrets map[string]string
		want            string
	}{
		"kept byte for byte":   {live: `12345678901234567890`, want: `12345678901234567890`},
		"a readable secret":    {live: `"real"`, secrets: map[string]string{"max": "other"}, want: `"real"`},
		"a masked secret":      {live: `"******"`, secrets: map[string]string{"max": "real"}, want: `"real"`},
		"a number":             {live: `1`, chosen: map[string]string{"MAX": "2"}, want: `2`},
		"a flag":               {live: `null`, chosen: map[string]string{"Max": "True"}, want: `true`},
		"a version":            {live: `"1.9"`, chosen: map[string]string{"Max": "1.10"}, want: `"1.10"`},
		"a commit hash":        {live: `"main"`, chosen: map[string]string{"Max": "52e1234"}, want: `"52e1234"`},
		"a list":               {live: `null`, chosen: map[string]string{"Max": `["a"]`}, want: `["a"]`},
		"an equal value stays": {live: `"2"`, chosen: map[string]string{"Max": "2"}, want: `"2"`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			live := Parameters{"max": {Name: "Max", Value: json.RawMessage(test.live)}}
			sent, err := live.overlay(template(t).Template(), test.chosen, test.secrets)
			if got := sent["max"]; err != nil || len(sent) != 1 || got.Name != "Max" || string(got.Value) != test.want {
				t.Errorf("sent %s = %s (%v), want %s", got.Name, got.Value, err, test.want)
			}
			if diff := cmp.Diff(test.chosen, sent.Observe(test.chosen), cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the next refresh would differ: %s", diff)
			}
		})
	}
	for want, live := range map[string]Parameters{
		"secret_parameters":   {"max": {Name: "Max", Value: jsonText("********")}},
		"lists no parameters": {},
	} {
		if _, err := live.overlay(template(t).Template(), nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestQueueKeysAndSteps(t *testing.T) {
	for scheduler, want := range map[Scheduler]struct{ keys, step string }{
		Slurm:      {"slurm.autoscale = true slurm.partition = q slurm.hpc = false slurm.default_partition = false", "azslurm scale"},
		PBSPro:     {"pbspro.slot_type = q", "slot_type=spot"},
		GridEngine: {"gridengine.autoscale = true gridengine.slot_type = q gridengine.colocated = false", "autoscale.json"},
		LSF:        {"", "cyclecloudlowprio"},
		HTCondor:   {"htcondor.slot_type = q", `+slot_type = "q"`},
	} {
		spec := soundSpec()
		spec.Scheduler, spec.Partition = scheduler, "q"
		section, err := spec.Section()
		own, keys, _ := strings.Cut(section, "autoscale.enabled = true")
		if got := strings.Join(strings.Fields(keys), " "); err != nil || got != want.keys {
			t.Errorf("%s writes %q (%v), want %q", scheduler, got, err, want.keys)
		}
		if !strings.Contains(own, "MaxPrice = -1\n") {
			t.Errorf("no cap must be written as -1:\n%s", own)
		}
		if step := StepAfterWrite(spec); !strings.Contains(step.Detail, want.step) {
			t.Errorf("the step for %s is %q", scheduler, step.Detail)
		}
	}
}

// written is the array that a server would hold after the definition's import.
func written(t *testing.T, definition Definition) Array {
	t.Helper()
	draft, err := NewDraft(template(t), definition, nil, *snapshot())
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := draft.Cluster.Resolve(definition.Name)
	if err != nil {
		t.Fatal(err)
	}
	return Array{Name: definition.Name, Record: substitute(resolved.Record, draft.Parameters, nil)}
}

func fullSpec() Spec {
	spec := soundSpec()
	spec.Extends, spec.MaxPrice, spec.Partition, spec.TightlyCoupled, spec.InitialCount = []string{"htc"}, 0.25, "q", true, 1
	spec.MaxScaleSetSize, spec.SubnetID = new(int64(50)), "a/b/c"
	spec.Attributes = map[string]string{"Tags.team": "a, b", "Zone": "1, 3", "Priority": "5"}
	spec.Configuration = map[string]string{"slurm.default_partition": "true", "app.version": "1.10"}
	return spec
}

func TestAdoptRestoresWhatWasWritten(t *testing.T) {
	if diff := cmp.Diff(fullSpec(), Adopt(written(t, Definition{Spec: fullSpec(), Owner: "x"}))); diff != "" {
		t.Error(diff)
	}
	want := Spec{
		Name: "htc", Scheduler: Slurm, MachineTypes: []string{"Standard_F2s_v2"}, ImageName: "ubuntu", SubnetID: "rg/net/sub",
		MaxPrice: NoPriceCap, Partition: "htc", TightlyCoupled: true, MaxCount: new(int64(8)),
	}
	if diff := cmp.Diff(want, Adopt(snapshot().Status.Arrays[0]), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("an array that the provider did not write, where slurm.hpc defaults to true: %s", diff)
	}
}

func TestAnArrayWithoutSchedulerKeysIsNotTakenForSlurm(t *testing.T) {
	if spec := Adopt(liveArray("lowprio", `{"Interruptible": true}`)); spec.Scheduler != LSF || spec.TightlyCoupled {
		t.Errorf("adopted as %+v", spec)
	}
}

func TestObserve(t *testing.T) {
	live := written(t, Definition{Spec: fullSpec()})
	planned, _ := fullSpec().Section()
	live.Record.Set(keyMachineType, cctemplate.TextOf(strings.ToLower(f72)))
	live.Record.Set("priority", cctemplate.TextOf("5.0"))
	if spec, section := Observe(fullSpec(), live); !cmp.Equal(spec, fullSpec()) || section != planned {
		t.Errorf("equivalent values read as drift: %s\n%s", cmp.Diff(fullSpec(), spec), section)
	}

	live.Record.Set(keyMaxCoreCount, cctemplate.NumberOf(4))
	live.Record.Set(keyMaxPrice, cctemplate.Value{})
	live.Record.Set("Tags.team", cctemplate.TextOf("$other"))
	live.Record.Set(keyAutoscale, cctemplate.BoolOf(false))
	want := fullSpec()
	want.MaxCoreCount, want.MaxPrice, want.Attributes["Tags.team"] = new(int64(4)), NoPriceCap, "$other"
	spec, section := Observe(fullSpec(), live)
	if !cmp.Equal(spec, want) || !strings.Contains(section, "autoscale.enabled = false") || strings.Contains(section, "hunter2") {
		t.Errorf("%s\n%s", cmp.Diff(want, spec), section)
	}
}

func TestObserveKeepsAnInheritedSecretOutOfState(t *testing.T) {
	overriding := soundSpec()
	overriding.Configuration = map[string]string{"db.password": "public"}
	spec, section := Observe(overriding, written(t, Definition{Spec: soundSpec()}))
	if spec.Configuration["db.password"] != changedOutside || strings.Contains(section, "hunter2") {
		t.Errorf("configuration = %v\n%s", spec.Configuration, section)
	}
}

func TestAnInheritedMarkIsNoOwnership(t *testing.T) {
	heir := written(t, Definition{Spec: soundSpec(), Owner: "x", Retired: true})
	if !heir.Retired() || !heir.OwnedByAnother("y") || heir.OwnedByAnother("x") {
		t.Errorf("the array's own mark was misread: %v", heir.Record.Get(keyMark))
	}
	if heir.Name = "heir"; heir.Retired() || heir.Owner() != "" {
		t.Error("another array's mark counted")
	}
}
