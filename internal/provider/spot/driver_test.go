package spot_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest/standin"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

// arguments are a configuration, as JSON would hold it.
type arguments = standin.Arguments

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

// A driver is a workspace with one nodearray.
type driver struct {
	*standin.Workspace
	t *testing.T
}

func newDriver(t *testing.T, cloud *acctest.Cloud) *driver {
	return driverWith(t, arguments{
		"azure": arguments{
			"subscription_id": azuresim.ID, "access_token": azuresim.AccessToken,
			"endpoints": arguments{"resource_manager": cloud.URL + azuresim.Path, "prices": cloud.URL + azuresim.Path},
		},
		"cyclecloud": arguments{
			"url": cloud.URL + cyclesim.Path, "username": cyclesim.Username, "password": cyclesim.Password, "max_retries": 0,
			"secret_parameters": arguments{cyclesim.SecretParameter: cyclesim.Secret},
		},
	})
}

func driverWith(t *testing.T, providerBlock arguments) *driver {
	d := &driver{Workspace: standin.New(t, providerBlock), t: t}
	d.Secrets = secrets
	return d
}

// configure changes one of the provider's cyclecloud arguments.
func (d *driver) configure(name string, value any) {
	server, _ := d.Provider["cyclecloud"].(arguments)
	server[name] = value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var secrets = []string{cyclesim.Secret, cyclesim.Password, azuresim.AccessToken, azuresim.ClientSecret}

func expectNoSecret(t *testing.T, place, text string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%q is in %s", secret, place)
		}
	}
}

func (d *driver) plan(config arguments) *standin.Outcome {
	return d.Plan(standin.Config{address: config})
}

// apply destroys the array if config is nil.
func (d *driver) apply(config arguments) *standin.Outcome {
	if config == nil {
		return d.destroy()
	}
	return d.Apply(standin.Config{address: config})
}

func (d *driver) destroy() *standin.Outcome { return d.Apply(nil) }

// expectChanges asserts a plan with no diagnostic that changes exactly these attributes.
func (d *driver) expectChanges(config arguments, names ...string) {
	d.t.Helper()
	if o := d.plan(config); len(o.Diagnostics) > 0 || !slices.Equal(o.Changed(address), names) {
		d.t.Fatalf("the plan changes %q, want %q and no diagnostic:\n%s", o.Changed(address), names, o)
	}
}

// converge applies, and asserts that the next plan is empty and quiet.
func (d *driver) converge(config arguments) *standin.Outcome {
	d.t.Helper()
	o := d.apply(config).OK()
	d.expectChanges(config)
	return o
}

func (d *driver) untaint() {
	array := d.State[address]
	array.Tainted = false
	d.State[address] = array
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
