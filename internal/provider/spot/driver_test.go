package spot_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

const typeName = "hpc_spot_nodearray"

// arguments are a configuration, as JSON would hold it.
type arguments = map[string]any

// sound is a correct Spot array in the ready-made cluster, under some changes.
func sound(changes ...arguments) arguments {
	config := arguments{
		"cluster": cyclesim.Cluster, "cluster_template": cyclesim.Template, "name": "spot",
		"extends": []string{"htc"}, "machine_types": []string{"Standard_F72s_v2"}, "max_count": 10,
	}
	for _, change := range changes {
		maps.Copy(config, change)
	}
	return config
}

func newServer() tfprotov6.ProviderServer {
	return providerserver.NewProtocol6(provider.New("test")())()
}

var schemas = sync.OnceValue(func() *tfprotov6.GetProviderSchemaResponse {
	response, err := newServer().GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		panic(err)
	}
	return response
})

// A driver plays the CLI's part for one nodearray, hundreds of times faster.
type driver struct {
	t        *testing.T
	settings arguments

	state   *tfprotov6.DynamicValue
	private []byte
	tainted bool
	// beforeWrite runs between the plan and the apply, and can replace the apply's context.
	beforeWrite func(context.Context) context.Context
}

func newDriver(t *testing.T, cloud *acctest.Cloud) *driver {
	return &driver{t: t, settings: arguments{
		"azure": arguments{
			"subscription_id": azuresim.ID, "access_token": azuresim.AccessToken,
			"endpoints": arguments{"resource_manager": cloud.URL + azuresim.Path, "prices": cloud.URL + azuresim.Path},
		},
		"cyclecloud": arguments{
			"url": cloud.URL + cyclesim.Path, "username": cyclesim.Username, "password": cyclesim.Password, "max_retries": 0,
			"secret_parameters": arguments{cyclesim.SecretParameter: cyclesim.Secret},
		},
	}}
}

// configure changes one of the provider's cyclecloud arguments.
func (d *driver) configure(name string, value any) {
	server, _ := d.settings["cyclecloud"].(arguments)
	server[name] = value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dynamic(config arguments) *tfprotov6.DynamicValue {
	return &tfprotov6.DynamicValue{JSON: must(json.Marshal(config))}
}

func decode(value *tfprotov6.DynamicValue) tftypes.Value {
	return must(value.Unmarshal(schemas().ResourceSchemas[typeName].ValueType()))
}

func attributes(value *tfprotov6.DynamicValue) map[string]tftypes.Value {
	var all map[string]tftypes.Value
	if err := decode(value).As(&all); err != nil {
		panic(err)
	}
	return maps.Clone(all)
}

// An outcome is what one command reported.
type outcome struct {
	t           *testing.T
	diagnostics []*tfprotov6.Diagnostic
	// changed lists the attributes that the plan changes.
	changed []string
}

func (o *outcome) add(diagnostics []*tfprotov6.Diagnostic) (ok bool) {
	o.diagnostics = append(o.diagnostics, diagnostics...)
	return !o.failed()
}

func (o *outcome) failed() bool {
	return slices.ContainsFunc(o.diagnostics, func(d *tfprotov6.Diagnostic) bool { return d.Severity == tfprotov6.DiagnosticSeverityError })
}

func (o *outcome) String() string {
	var text strings.Builder
	for _, d := range o.diagnostics {
		fmt.Fprintf(&text, "%s: %s\n%s\n", d.Severity, d.Summary, d.Detail)
	}
	return text.String()
}

// says asserts whether the command failed, and that its diagnostics hold the texts and no secret.
func (o *outcome) says(failed bool, texts []string) *outcome {
	o.t.Helper()
	whole := o.String()
	if o.failed() != failed || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, text) }) {
		o.t.Fatalf("want failed = %t and %q, got:\n%s", failed, texts, whole)
	}
	expectNoSecret(o.t, "the diagnostics", whole)
	return o
}

func (o *outcome) ok(texts ...string) *outcome {
	o.t.Helper()
	return o.says(false, texts)
}

func (o *outcome) fails(texts ...string) {
	o.t.Helper()
	o.says(true, texts)
}

// changes asserts a plan with no diagnostic that changes exactly these attributes.
func (o *outcome) changes(names ...string) {
	o.t.Helper()
	if len(o.diagnostics) > 0 || !slices.Equal(o.changed, names) {
		o.t.Fatalf("the plan changes %q, want %q and no diagnostic:\n%s", o.changed, names, o)
	}
}

func expectNoSecret(t *testing.T, place, text string) {
	t.Helper()
	for _, secret := range []string{cyclesim.Secret, cyclesim.Password, azuresim.AccessToken, azuresim.ClientSecret} {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in %s", secret, place)
		}
	}
}

func (d *driver) start(o *outcome) tfprotov6.ProviderServer {
	server := newServer()
	o.add(must(server.ConfigureProvider(d.t.Context(), &tfprotov6.ConfigureProviderRequest{Config: dynamic(d.settings)})).Diagnostics)
	return server
}

func (d *driver) refresh(server tfprotov6.ProviderServer, o *outcome) bool {
	if d.state == nil {
		return true
	}
	read := must(server.ReadResource(d.t.Context(), &tfprotov6.ReadResourceRequest{TypeName: typeName, CurrentState: d.state, Private: d.private}))
	if o.add(read.Diagnostics) {
		d.keep(read.NewState, read.Private)
	}
	return !o.failed()
}

func (d *driver) keep(state *tfprotov6.DynamicValue, private []byte) {
	if d.state, d.private = state, private; decode(state).IsNull() {
		d.state, d.private, d.tainted = nil, nil, false
	}
}

// planChange plans from the state, or from nothing if the array is tainted, to a configuration. A nil one destroys.
func (d *driver) planChange(server tfprotov6.ProviderServer, config arguments, o *outcome) *tfprotov6.ApplyResourceChangeRequest {
	request := &tfprotov6.PlanResourceChangeRequest{TypeName: typeName, PriorState: dynamic(nil), Config: dynamic(config), ProposedNewState: dynamic(config)}
	if d.state != nil && (!d.tainted || config == nil) {
		request.PriorState, request.PriorPrivate = d.state, d.private
	}
	prior := attributes(request.PriorState)
	if config != nil && len(prior) > 0 {
		proposed := attributes(request.Config)
		schema := schemas().ResourceSchemas[typeName]
		for _, attribute := range schema.Block.Attributes {
			if attribute.Computed && proposed[attribute.Name].IsNull() {
				proposed[attribute.Name] = prior[attribute.Name]
			}
		}
		request.ProposedNewState = new(must(tfprotov6.NewDynamicValue(schema.ValueType(), tftypes.NewValue(schema.ValueType(), proposed))))
	}
	planned := must(server.PlanResourceChange(d.t.Context(), request))
	if !o.add(planned.Diagnostics) {
		return nil
	}
	o.changed = nil
	after := attributes(planned.PlannedState)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before, existed := prior[name]; !existed || !before.Equal(after[name]) {
			o.changed = append(o.changed, name)
		}
	}
	return &tfprotov6.ApplyResourceChangeRequest{
		TypeName: typeName, PriorState: request.PriorState, Config: request.Config,
		PlannedState: planned.PlannedState, PlannedPrivate: planned.PlannedPrivate,
	}
}

func (d *driver) plan(config arguments) *outcome {
	o := &outcome{t: d.t}
	d.prepare(config, o)
	return o
}

func (d *driver) prepare(config arguments, o *outcome) *tfprotov6.ApplyResourceChangeRequest {
	server := d.start(o)
	if config != nil {
		o.add(must(server.ValidateResourceConfig(d.t.Context(), &tfprotov6.ValidateResourceConfigRequest{TypeName: typeName, Config: dynamic(config)})).Diagnostics)
	}
	if o.failed() || !d.refresh(server, o) || config == nil && d.state == nil {
		return nil
	}
	return d.planChange(server, config, o)
}

// apply plans and applies. It keeps what a failed create returns as tainted, and replaces that next time.
func (d *driver) apply(config arguments) *outcome {
	o := &outcome{t: d.t}
	change := d.prepare(config, o)
	if change == nil || config != nil && len(o.changed) == 0 {
		return o
	}
	if config != nil && d.tainted && !o.add(d.destroy().diagnostics) {
		return o
	}
	ctx, isNew := d.t.Context(), d.state == nil
	if d.beforeWrite != nil {
		ctx = d.beforeWrite(ctx)
	}
	applied := must(d.start(o).ApplyResourceChange(ctx, change))
	d.tainted = !o.add(applied.Diagnostics) && (isNew || d.tainted)
	d.keep(applied.NewState, applied.Private)
	if !o.failed() && !decode(applied.NewState).Equal(decode(change.PlannedState)) {
		d.t.Errorf("the result differs from the plan: %v", must(decode(applied.NewState).Diff(decode(change.PlannedState))))
	}
	expectNoSecret(d.t, "the state", decode(applied.NewState).String()+string(applied.Private))
	return o
}

func (d *driver) destroy() *outcome { return d.apply(nil) }

// converge applies, and asserts that the next plan is empty and quiet.
func (d *driver) converge(config arguments) *outcome {
	d.t.Helper()
	o := d.apply(config).ok()
	d.plan(config).changes()
	return o
}

func (d *driver) importArray(id string) *outcome {
	o := &outcome{t: d.t}
	server := d.start(o)
	imported := must(server.ImportResourceState(d.t.Context(), &tfprotov6.ImportResourceStateRequest{TypeName: typeName, ID: id}))
	if o.add(imported.Diagnostics) {
		d.keep(imported.ImportedResources[0].State, imported.ImportedResources[0].Private)
		d.refresh(server, o)
	}
	return o
}

func cluster(cloud *acctest.Cloud) cyclesim.View {
	return cloud.CycleCloud.Clusters()[cyclesim.Cluster]
}

// change acts on an array behind Terraform's back.
func change(t *testing.T, cloud *acctest.Cloud, array string, launch int, set arguments) {
	t.Helper()
	edit := cyclesim.Change{Launch: launch, Set: map[string]json.RawMessage{}}
	for key, value := range set {
		edit.Set[key] = must(json.Marshal(value))
	}
	if err := cloud.CycleCloud.Change(cyclesim.Cluster, array, edit); err != nil {
		t.Fatal(err)
	}
}

// expectAttributes compares an array's attributes with JSON texts. An empty one means unset.
func expectAttributes(t *testing.T, array cyclesim.ArrayView, want map[string]string) {
	t.Helper()
	for key, value := range want {
		if got := array.Attributes[key]; got != value {
			t.Errorf("%s is %q on the server, want %q", key, got, value)
		}
	}
}
