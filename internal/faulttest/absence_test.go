package faulttest

import (
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest/standin"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// everything is one resource of each type, in a cluster of their own.
func everything() config {
	inMain := args{"cluster": standin.Ref{Address: mainCluster, Attribute: "name"}}
	return all(
		cluster(), linked(awssim.ActiveBlock, inMain), settings(of(gpuGroup), args{"settings": args{"Weight": "1"}}),
		queue(inMain, args{"compute_node_group_ids": []standin.Ref{{Address: gpuGroup, Attribute: "id"}}}),
	)
}

// expectEachKept refreshes and deletes each resource alone under some trouble, and expects an error that leaves it in the state.
func (r *rig) expectEachKept(trouble func(), text string) {
	r.t.Helper()
	state, destroys := r.State, map[string]*standin.Outcome{}
	for address, instance := range state {
		r.State = standin.State{address: instance}
		destroys[address] = r.Plan(nil).OK()
	}
	trouble()
	for address, instance := range state {
		r.State = standin.State{address: instance}
		r.Plan(nil).Fails(text)
		if r.ApplySaved(r.t.Context(), destroys[address]).Fails(text); len(r.State) == 0 {
			r.t.Errorf("%s left the state", address)
		}
	}
}

func TestADenialIsNoDeletion(t *testing.T) {
	t.Parallel()
	for name, operations := range map[string][]string{
		"all calls": {""},
		"gets":      {"GetCluster", "GetComputeNodeGroup", "GetQueue"},
	} {
		eitherWay(t, name, func(r *rig) {
			r.Apply(everything()).OK()
			r.expectEachKept(func() {
				for _, operation := range operations {
					r.cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: operation, Times: sim.Always})
				}
			}, "AccessDenied")
		})
	}
}

func TestLookingInTheWrongPlaceIsNoDeletion(t *testing.T) {
	t.Parallel()
	eitherWay(t, "region", func(r *rig) {
		r.Apply(everything()).OK()
		r.expectEachKept(func() {
			r.aws.RemoveCluster("main")
			r.awsBlock["region"] = "eu-west-1"
		}, "the provider is configured for eu-west-1")
	})
	inAnotherAccount := func(r *rig) {
		r.aws.AddCluster("main", func(c *awssim.Cluster) { c.ARN = strings.Replace(c.ARN, awssim.AccountID, "210987654321", 1) })
		r.Import(mainCluster, "main").OK()
		r.Apply(everything()).OK()
	}
	eitherWay(t, "account", func(r *rig) {
		inAnotherAccount(r)
		r.expectEachKept(func() { r.aws.RemoveCluster("main") }, "it is in account 210987654321")
	})
	eitherWay(t, "account while STS fails", func(r *rig) {
		inAnotherAccount(r)
		r.expectEachKept(func() {
			r.aws.RemoveCluster("main")
			r.cloud.Faults.Inject(sim.Fault{Kind: sim.ServerError, Service: awssim.STS, Times: sim.Always})
		}, "sts:GetCallerIdentity")
	})
}

func TestAClusterThatIsGoneIsMadeAgain(t *testing.T) {
	t.Parallel()
	eitherWay(t, "apply", func(r *rig) {
		r.Converge(everything())
		want := r.inventory()
		r.aws.RemoveCluster("main")
		r.Converge(everything())
		r.expectInventory(want)
	})
	eitherWay(t, "saved destroy", func(r *rig) {
		bare := r.inventory()
		r.Converge(everything())
		destroy := r.Plan(nil).OK()
		r.aws.RemoveCluster("main")
		if r.ApplySaved(r.t.Context(), destroy).OK(); len(r.State) > 0 {
			r.t.Errorf("the state still has %v", r.State)
		}
		r.expectInventory(bare)
	})
}
