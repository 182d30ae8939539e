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
	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest/standin"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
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

func operationsOn(array arguments) []operation {
	return []operation{
		{name: "create", after: array},
		{name: "update", before: array, after: sound(array, arguments{"max_count": 20})},
		{name: "delete", before: array},
	}
}

// atEachCall runs a subtest for the first call, the second and so on, until one reports that its fault never fired.
func atEachCall(t *testing.T, name string, run func(t *testing.T, nth int) (fired bool)) {
	for nth, fired := 1, true; fired; nth++ {
		fired = false
		t.Run(fmt.Sprintf("%s/%d", name, nth), func(t *testing.T) { fired = run(t, nth) })
	}
}

// TestFaultSweep injects each kind of fault at each call of each operation. A hang stands for an interrupt too.
func TestFaultSweep(t *testing.T) {
	t.Parallel()
	modes := []faultMode{
		{name: "once", times: 1, preset: sim.AllOff},
		{name: "outage", times: sim.Always, preset: sim.AllOn},
		{name: "retried", times: 1, retries: 1, preset: sim.AllOff},
	}
	// The runs mostly wait, so more go at once than t.Parallel would allow.
	var sweeps sync.WaitGroup
	for _, op := range operationsOn(sound(arguments{"initial_count": 2})) {
		for _, mode := range modes {
			for _, kind := range sim.FaultKinds() {
				if mode.retries > 0 && (kind == sim.Hang || kind == sim.AccessDenied) {
					continue
				}
				sweeps.Go(func() {
					atEachCall(t, fmt.Sprintf("%s/%s/%s", op.name, mode.name, kind), func(t *testing.T, nth int) bool {
						return runWithFault(t, op, mode, sim.Fault{Kind: kind, Service: cyclesim.Service, Nth: nth, Times: mode.times})
					})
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
	d.finish(cloud, op)
	expectUntouched(t, cloud, before, "spot")
	return fired
}

// finish applies an operation again, and asserts its result.
func (d *driver) finish(cloud *acctest.Cloud, op operation) {
	d.t.Helper()
	if op.after == nil {
		d.destroy().OK()
		expectGone(d.t, cloud, "spot")
		return
	}
	d.converge(op.after)
	array := cluster(cloud).Arrays["spot"]
	if !array.Activated || array.Nodes > 2 || array.Attributes["maxcount"] != fmt.Sprint(op.after["max_count"]) {
		d.t.Errorf("the array is %+v", array)
	}
}

// Azure's APIs only feed checks, so no fault of theirs may fail an apply. A hang is met by an interrupt, which may.
func TestAzureFaultSweep(t *testing.T) {
	t.Parallel()
	var sweeps sync.WaitGroup
	for _, op := range operationsOn(sound(arguments{"max_price": 5})) {
		for _, kind := range sim.FaultKinds() {
			sweeps.Go(func() {
				atEachCall(t, fmt.Sprintf("%s/%s", op.name, kind), func(t *testing.T, nth int) bool {
					return runWithAzureFault(t, op, sim.Fault{Kind: kind, Service: azuresim.Service, Nth: nth})
				})
			})
		}
	}
	sweeps.Wait()
}

// runWithAzureFault reports whether applying the operation's plan got as far as the fault.
func runWithAzureFault(t *testing.T, op operation, fault sim.Fault) bool {
	cloud := acctest.Start(t)
	before := cluster(cloud)
	d := newDriver(t, cloud)
	if op.before != nil {
		d.apply(op.before).OK()
	}
	config := standin.Config{}
	if op.after != nil {
		config[address] = op.after
	}
	plan := d.Plan(config).OK()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var calls atomic.Int64
	cloud.OnRequest(func(request sim.Request) {
		if request.Service == azuresim.Service && calls.Add(1) == int64(fault.Nth) && fault.Kind == sim.Hang {
			interrupt()
		}
	})
	cloud.Faults.Inject(fault)
	if applied := d.ApplySaved(ctx, plan); ctx.Err() == nil {
		applied.OK()
	}
	fired := calls.Load() >= int64(fault.Nth)
	if fault.Nth == 1 && fired != (op.after != nil) {
		t.Errorf("Azure was called: %t", fired)
	}
	cloud.Faults.Clear()
	d.finish(cloud, op)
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
