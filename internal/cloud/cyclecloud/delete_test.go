package cyclecloud_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/cyclecloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

func TestDestroyDisablesBeforeItDrains(t *testing.T) {
	bothWays(t, "", func(t *testing.T, preset sim.Preset) {
		s := newSite(t, preset)
		s.put(write{spec: spot("a"), config: s.text}, "")
		s.change("a", cyclesim.Change{Demand: new(3)})
		s.cloud.Log.Clear()
		s.expectDestroy(s.client(), spot("a"), s.text)
		if got := slices.Compact(s.cloud.Log.All().Writes().Operations()); !slices.Equal(got, []string{"ImportCluster", "TerminateNodes", "RemoveNodes"}) {
			t.Errorf("the writes were %q", got)
		}
	})
}

func TestADestroyThatCannotDisableDoesNotChaseTheAutoscaler(t *testing.T) {
	bothWays(t, "", func(t *testing.T, preset sim.Preset) {
		s := newSite(t, preset)
		s.put(write{spec: spot("a"), config: s.text}, "")
		s.change("a", cyclesim.Change{Demand: new(3)})
		s.importOutside(s.edited("4.0.4", "4.0.5"))
		deleted, err := s.destroy(s.client(), spot("a"), s.text)
		s.must(err)
		// Where the definition stays, the autoscaler has replaced the nodes.
		want, nodes := cyclecloud.Remains, 3
		if s.cloud.Behaviours.On(cyclesim.RemovesDefinitions) {
			want, nodes = cyclecloud.Removed, 0
		}
		if deleted.Fate != want || s.view().Arrays["a"].Nodes != nodes {
			t.Errorf("the destroy gave %+v, and left %d nodes", deleted, s.view().Arrays["a"].Nodes)
		}
	})
}

func TestADestroyThatMayNotImportFailsOnlyIfTheArrayStays(t *testing.T) {
	for mention, hinder := range map[string]func(*site){
		"403": func(s *site) {
			s.cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "Query", Times: sim.Always})
		},
		"secret_parameters": func(s *site) { s.cloud.Behaviours.Set(cyclesim.MasksPasswords, true) },
	} {
		bothWays(t, mention, func(t *testing.T, preset sim.Preset) {
			s := newSiteFrom(t, preset, cyclesim.Template, "{}")
			s.put(write{spec: spot("a"), config: s.text}, "")
			s.change("a", cyclesim.Change{Launch: 2})
			hinder(s)
			deleted, err := s.destroy(connect(t, basic(s.cloud.URL)), spot("a"), s.text)
			if s.cloud.Behaviours.On(cyclesim.RemovesDefinitions) {
				if err != nil || deleted.Fate != cyclecloud.Removed {
					t.Errorf("the destroy gave %+v, %v", deleted, err)
				}
			} else if err == nil || !strings.Contains(err.Error(), mention) {
				t.Errorf("error = %v", err)
			}
			s.cloud.Faults.Clear()
			if deleted.Fate != cyclecloud.Removed {
				s.expectDestroy(s.client(), spot("a"), s.text)
			}
		})
	}
}

func TestAKeepAliveNodeStopsADestroyUntilItIsCleared(t *testing.T) {
	bothWays(t, "", func(t *testing.T, preset sim.Preset) {
		s := newSite(t, preset)
		s.put(write{spec: spot("a"), config: s.text}, "")
		s.change("a", cyclesim.Change{Demand: new(2), KeepAlive: map[string]bool{"a-2": true}})
		if _, err := s.destroy(s.client(), spot("a"), s.text); err == nil || !strings.Contains(err.Error(), "KeepAlive is set on a-2") || !s.live("a").Disabled() {
			t.Errorf("error = %v", err)
		}
		s.change("a", cyclesim.Change{KeepAlive: map[string]bool{"a-2": false}})
		s.expectDestroy(s.client(), spot("a"), s.text)
	})
}

func TestADestroyFollowsAnUpgradeOfTheSameRun(t *testing.T) {
	bothWays(t, "", func(t *testing.T, preset sim.Preset) {
		s := newSite(t, preset)
		s.put(write{spec: spot("a"), config: s.text}, "")
		s.put(write{spec: spot("b"), config: s.text}, "")
		run := s.client()
		s.putWith(run, write{spec: spot("a"), state: s.text, config: s.edited("4.0.4", "4.0.5")}, changes)
		before := s.view()
		s.expectDestroy(run, spot("b"), s.text)
		s.expectSame(before, "b")
	})
}

func TestADestroyDisablesNoHeir(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.AllOff)
	s.text = s.edited("[parameters ", "[[nodearray heir]]\nExtends = htc\n[parameters ")
	s.importOutside(s.text)
	htc := nodearray.Adopt(s.live("htc"))
	s.put(write{spec: htc, imported: true, config: s.text}, "")
	before := s.view()
	if deleted, err := s.destroy(s.client(), htc, s.text); err != nil || deleted.Obstacle == nil || !strings.Contains(deleted.Obstacle.Error(), "heir: MaxCount") {
		t.Errorf("the destroy gave %+v, %v", deleted, err)
	}
	s.expectSame(before)
}
