package spot_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/terraform-plugin-log/tflogtest"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// A faultMode says how long a fault lasts, and what stands against it.
type faultMode struct {
	name    string
	times   int
	retries int
	preset  sim.Preset
}

type operation struct {
	name          string
	before, after arguments
}

// TestFaultSweep injects each kind of fault at each call of each operation. A hang stands for an interrupt too.
func TestFaultSweep(t *testing.T) {
	t.Parallel()
	running := sound(arguments{"initial_count": 2})
	operations := []operation{
		{name: "create", after: running},
		{name: "update", before: running, after: sound(running, arguments{"max_count": 20})},
		{name: "delete", before: running},
	}
	modes := []faultMode{
		{name: "once", times: 1, preset: sim.AllOff},
		{name: "outage", times: sim.Always, preset: sim.AllOn},
		{name: "retried", times: 1, retries: 1, preset: sim.AllOff},
	}
	// The runs mostly wait, so more go at once than t.Parallel would allow.
	var sweeps sync.WaitGroup
	for _, op := range operations {
		for _, mode := range modes {
			for _, kind := range sim.FaultKinds() {
				if mode.retries > 0 && (kind == sim.Hang || kind == sim.AccessDenied) {
					continue
				}
				sweeps.Go(func() {
					for nth, fired := 1, true; fired; nth++ {
						fired = false
						t.Run(fmt.Sprintf("%s/%s/%s/%d", op.name, mode.name, kind, nth), func(t *testing.T) {
							fired = runWithFault(t, op, mode, sim.Fault{Kind: kind, Service: cyclesim.Service, Nth: nth, Times: mode.times})
						})
					}
				})
			}
		}
	}
	sweeps.Wait()
}

// runWithFault reports whether the operation got as far as the fault.
func runWithFault(t *testing.T, op operation, mode faultMode, fault sim.Fault) bool {
	cloud := acctest.Start(t)
	cloud.Behaviours.Use(mode.preset)
	before := cluster(cloud)
	d := newDriver(t, cloud)
	d.configure("max_retries", mode.retries)
	delete(d.Provider, "azure")
	if op.before != nil {
		d.apply(op.before).OK()
	}

	d.BeforeWrite = func(ctx context.Context) context.Context {
		ctx, interrupt := context.WithCancel(ctx)
		t.Cleanup(interrupt)
		var calls atomic.Int64
		cloud.OnRequest(func(sim.Request) {
			if calls.Add(1) == int64(fault.Nth) && fault.Kind == sim.Hang {
				interrupt()
			}
		})
		cloud.Faults.Inject(fault)
		return ctx
	}
	first := d.apply(op.after)
	fired := cloud.Faults.Fired() > 0 || first.Failed()
	cloud.Faults.Clear()
	d.BeforeWrite = nil

	if mode.retries > 0 || fault.Nth == 1 && !fired {
		first.OK()
	}
	if array, exists := cluster(cloud).Arrays["spot"]; exists && array.Attributes["maxcount"] != "0" && len(d.State) == 0 {
		t.Fatalf("the array is orphaned after:\n%s", first)
	}
	if op.after == nil {
		d.destroy().OK()
		expectGone(t, cloud, "spot")
	} else {
		d.converge(op.after)
		array := cluster(cloud).Arrays["spot"]
		if !array.Activated || array.Nodes > 2 || array.Attributes["maxcount"] != fmt.Sprint(op.after["max_count"]) {
			t.Errorf("the array is %+v", array)
		}
	}
	expectUntouched(t, cloud, before, "spot")
	return fired
}

func TestAHangEndsAtTheTimeout(t *testing.T) {
	cloud, d := start(t)
	config := sound(arguments{"timeouts": arguments{"delete": "50ms"}})
	d.converge(config)
	cloud.Faults.Inject(sim.Fault{Kind: sim.Hang, Operation: "ListNodes"})
	if d.destroy().Fails("deadline exceeded", "timeouts"); len(d.State) == 0 {
		t.Error("the array left the state")
	}
}

func TestAnArrayThatWasNotActivatedIsPlannedAgain(t *testing.T) {
	cloud, d := start(t)
	cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "StartCluster"})
	d.apply(sound()).Fails("activating it failed")
	d.untaint()
	d.expectChanges(sound(), "template_section")
	if d.converge(sound()); !cluster(cloud).Arrays["spot"].Activated {
		t.Error("the array is not activated")
	}
}

func TestWaitsLogTheirProgress(t *testing.T) {
	_, d := start(t)
	d.converge(sound(arguments{"initial_count": 3}))
	var log bytes.Buffer
	d.BeforeWrite = func(ctx context.Context) context.Context { return tflogtest.RootLogger(ctx, &log) }
	d.destroy().OK()
	if !strings.Contains(log.String(), "to terminate: 3 left after") {
		t.Errorf("log:\n%s", &log)
	}
}
