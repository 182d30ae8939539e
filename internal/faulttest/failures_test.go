package faulttest

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// An object is a resource that PCS itself has, with an edit to it.
type object struct {
	// noun ends the names of its operations.
	noun, address string
	config        func(...args) config
	edit          args
}

func objects() []object {
	return []object{
		{"Cluster", mainCluster, cluster, args{"scale_down_idle_seconds": 300}},
		{"ComputeNodeGroup", cfdGroup, group, args{"max_instance_count": 20}},
		{"Queue", batchQueue, queue, args{"slurm_settings": args{"MaxTime": "60"}}},
	}
}

func eachObject(t *testing.T, test func(*rig, object)) {
	t.Parallel()
	for _, o := range objects() {
		eitherWay(t, o.noun, func(r *rig) { test(r, o) })
	}
}

func (r *rig) expectTainted(address string) {
	r.t.Helper()
	if instance, saved := r.State[address]; !saved || !instance.Tainted || !strings.HasPrefix(instance.Text("id"), "pcs_") {
		r.t.Fatalf("%s is not in the state as tainted, with its id: %+v", address, r.State)
	}
}

// expectReplaceable replaces a tainted object, destroys the new one, and expects the account as it was.
func (r *rig) expectReplaceable(c config, bare []string) {
	r.t.Helper()
	r.Converge(c)
	r.Converge(nil)
	r.expectInventory(bare)
}

func TestAFailedCreateKeepsItsID(t *testing.T) {
	eachObject(t, func(r *rig, o object) {
		bare := r.inventory()
		r.aws.FailNext("Create"+o.noun, "InternalFailure", "the reason that PCS gives")
		r.Apply(o.config()).Fails("CREATE_FAILED", "InternalFailure: the reason that PCS gives")
		r.expectTainted(o.address)
		r.expectReplaceable(o.config(), bare)
	})
}

func TestACreateThatTimesOutKeepsItsIDAndLogsItsWait(t *testing.T) {
	eachObject(t, func(r *rig, o object) {
		bare := r.inventory()
		var log bytes.Buffer
		r.BeforeWrite = func(ctx context.Context) context.Context { return tflogtest.RootLogger(ctx, &log) }
		r.aws.StallNext("Create" + o.noun)
		r.Apply(o.config(args{"timeouts": args{"create": "3s"}})).Fails("is CREATING", "timeouts.create")
		r.expectTainted(o.address)
		if strings.Count(log.String(), "is CREATING") < 2 || !strings.Contains(log.String(), `"elapsed"`) {
			r.t.Errorf("the wait logged no progress:\n%s", &log)
		}
		r.aws.Release()
		r.expectReplaceable(o.config(), bare)
	})
}

func TestALostCreateIsFoundThoughItsRetryIsRefused(t *testing.T) {
	eachObject(t, func(r *rig, o object) {
		r.awsBlock["max_retries"] = 1
		r.cloud.Faults.Inject(sim.Fault{Kind: sim.LostReply, Operation: "Create" + o.noun})
		r.cloud.Faults.Inject(sim.Fault{Kind: sim.Throttle, Operation: "Create" + o.noun, Nth: 2})
		r.Converge(o.config())
	})
}

// The presets differ in whether PCS shows the new values after UPDATE_FAILED, or the old.
func TestAFailedUpdateIsRepeated(t *testing.T) {
	t.Parallel()
	login := args{"compute_node_group": loginGroup}
	updates := map[string][2]config{
		"ComputeNodeGroup settings":    {settings(login, args{"settings": args{"Weight": "1"}}), settings(login, args{"settings": args{"Weight": "2"}})},
		"ComputeNodeGroup association": {linked(awssim.ActiveBlock), linked(followingBlock)},
	}
	for _, o := range objects() {
		updates[o.noun] = [2]config{o.config(), o.config(o.edit)}
	}
	for name, steps := range updates {
		eitherWay(t, name, func(r *rig) {
			operation := "Update" + strings.Fields(name)[0]
			r.Converge(steps[0])
			r.aws.FailNext(operation, "InvalidInput", "the settings clash")
			r.Apply(steps[1]).Fails("UPDATE_FAILED", "InvalidInput: the settings clash")
			r.cloud.Log.Clear()
			r.Converge(steps[1])
			if len(r.cloud.Log.All().Of(operation)) != 1 || strings.Contains(strings.Join(r.inventory(), "\n"), "FAILED") {
				r.t.Errorf("the writes %v left %q", r.cloud.Log.All().Writes().Operations(), r.inventory())
			}
		})
	}
}

func TestAFailedDeleteStaysInTheState(t *testing.T) {
	eachObject(t, func(r *rig, o object) {
		bare := r.inventory()
		r.Converge(o.config())
		r.aws.FailNext("Delete"+o.noun, "DependencyViolation", "an interface is in use")
		if r.Apply(nil).Fails("DELETE_FAILED", "an interface is in use"); len(r.State) != 1 {
			r.t.Error("it left the state")
		}
		r.Converge(nil)
		r.expectInventory(bare)
	})
}

func TestAnImportedAssociationOutlivesAFailedRollover(t *testing.T) {
	t.Parallel()
	r := newRig(t, sim.AllOff).furnish()
	r.Converge(linked(awssim.ActiveBlock))
	r.aws.EditGroup(research, "gpu", func(g *awssim.Group) { delete(g.Tags, "hpc:block-owner") })
	delete(r.State, gpuLink)
	r.Import(gpuLink, research+"/gpu").OK()
	r.cloud.Faults.Inject(sim.Fault{Kind: sim.ServerError, Operation: "UpdateComputeNodeGroup"})
	r.Apply(linked(followingBlock)).Fails("InternalServerException")
	r.Converge(linked(followingBlock))
}

func TestRejectedFieldsLandOnTheirArguments(t *testing.T) {
	t.Parallel()
	unknown := args{"Bogus": "1"}
	unchecked := args{"checks": args{"setting-unknown": "off", "instance-role": "off", "gres-record": "off"}}
	for name, c := range map[string]struct {
		config config
		want   []string
	}{
		"cluster": {cluster(unchecked, args{"slurm_settings": unknown, "cgroup_settings": unknown}), []string{"cgroup_settings", "slurm_settings"}},
		"group": {
			group(unchecked, args{"slurm_settings": unknown, "iam_instance_profile_arn": awssim.MisnamedProfile}),
			[]string{"iam_instance_profile_arn", "slurm_settings"},
		},
		"queue":    {queue(unchecked, args{"slurm_settings": unknown}), []string{"slurm_settings"}},
		"settings": {settings(unchecked, args{"compute_node_group": loginGroup, "settings": unknown}), []string{"settings"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, sim.AllOff).furnish()
			// A profile that is no longer new is not waited for.
			expire(r)
			outcome := r.Apply(c.config).Fails("ValidationException")
			blamed := map[string]bool{}
			for _, d := range outcome.Diagnostics {
				if argument, ok := d.Attribute.NextStep().(tftypes.AttributeName); ok && strings.HasPrefix(d.Summary, "Cannot") {
					blamed[string(argument)] = true
				}
			}
			if got := slices.Sorted(maps.Keys(blamed)); !slices.Equal(got, c.want) {
				t.Errorf("the errors are on %q, want %q:\n%s", got, c.want, outcome)
			}
		})
	}
}
