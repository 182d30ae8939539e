package cyclesim

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

func newServer() *Server {
	core := sim.New()
	return New(core, azuresim.New(core))
}

func post(t *testing.T, s *Server, password, path string, form url.Values) int {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, Path+path, strings.NewReader(form.Encode()))
	request.SetBasicAuth(Username, password)
	recorder := httptest.NewRecorder()
	s.core.ServeHTTP(recorder, request)
	return recorder.Code
}

// The provider's promises mean something only if a careless client does harm here.
func TestACarelessImportDoesHarm(t *testing.T) {
	s := newServer()
	careless := strings.NewReplacer("[[nodearray htc]]", "[[nodearray new]]\nInitialCount = 2", "MaxCount = $MaxHPCNodes", "").Replace(Template)
	form := url.Values{"cluster": {careless}, "template": {"Slurm"}, "force": {"true"}}
	for _, name := range []string{Cluster, "misspelt"} {
		if status := post(t, s, Password, "/cloud/api/import_cluster/"+name, form); status != http.StatusOK {
			t.Fatalf("status %d", status)
		}
	}
	view := s.Clusters()[Cluster]
	for harm, done := range map[string]bool{
		"a parameter that is left out is reset":     view.Parameters[SecretParameter] == "null",
		"an attribute that is left out is removed":  view.Arrays["hpc"].Attributes["maxcount"] == "",
		"an array that is left out stays":           view.Arrays["htc"].Activated,
		"a new array is not activated":              !view.Arrays["new"].Activated,
		"an import of an unknown name is a cluster": len(s.Clusters()) == 2,
	} {
		if !done {
			t.Errorf("it is not so that %s", harm)
		}
	}
	post(t, s, Password, "/cloud/actions/startcluster/misspelt", nil)
	if view := s.Clusters()["misspelt"]; !view.Started || view.Arrays["new"].Nodes != 2 {
		t.Errorf("after a start: %+v", view)
	}
}

func TestAGivenParameterWinsInAnyLetterCase(t *testing.T) {
	for range 50 { // the order of a map must not decide
		s := newServer()
		for _, name := range []string{Cluster, "new"} {
			given := map[string]json.RawMessage{"SubnetID": encode("mine")}
			if err := s.Import(Import{Cluster: name, Template: Template, Parameters: given}); err != nil {
				t.Fatal(err)
			}
			if subnet := s.Clusters()[name].Arrays["htc"].Attributes["subnetid"]; subnet != `"mine"` {
				t.Fatalf("cluster %s has the subnet %s", name, subnet)
			}
		}
	}
}

func TestLaunchTakesTheLowestFreeNames(t *testing.T) {
	s := newServer()
	c := s.clusters[Cluster]
	s.launch(c, c.array("htc"), 3)
	c.nodes = slices.Delete(c.nodes, 1, 2)
	s.launch(c, c.array("htc"), 2)
	var names []string
	for _, n := range c.nodes {
		names = append(names, n.Name)
	}
	if want := []string{"htc-1", "htc-3", "htc-2", "htc-4"}; !slices.Equal(names, want) {
		t.Errorf("the nodes are %q, want %q", names, want)
	}
}

func TestFiveFailuresLockTheAccount(t *testing.T) {
	const path = "/cloud/actions/startcluster/" + Cluster
	s := newServer()
	for range 5 {
		post(t, s, "wrong", path, nil)
	}
	if status := post(t, s, Password, path, nil); status != http.StatusUnauthorized {
		t.Errorf("while locked: %d", status)
	}
	s.core.Clock.Advance(6 * time.Minute)
	if status := post(t, s, Password, path, nil); status != http.StatusOK {
		t.Errorf("six minutes later: %d", status)
	}
}

func TestTheAutoscalerReplacesLostNodesUntilItIsSwitchedOff(t *testing.T) {
	s := newServer()
	c := s.clusters[Cluster]
	lose := func() int {
		s.terminate(call{cluster: c, body: []byte(`{"names": ["htc-1", "htc-2", "htc-3", "htc-4"]}`)})
		s.listNodes(call{cluster: c})
		s.listNodes(call{cluster: c})
		return c.active(c.array("htc"), "")
	}
	if err := s.Change(Cluster, "htc", Change{Demand: new(3), KeepAlive: map[string]bool{"htc-1": true}}); err != nil || lose() != 3 || len(c.nodes) != 5 {
		t.Fatalf("%d nodes have run, want the three and two replacements (%v)", len(c.nodes), err)
	}
	off := Change{Set: map[string]json.RawMessage{"Configuration.autoscale.enabled": encode(false)}}
	if err := s.Change(Cluster, "htc", off); err != nil || lose() != 2 {
		t.Errorf("want htc-1, which is kept alive, and htc-5 (%v)", err)
	}
}

func TestStatusHasTheRequiredFields(t *testing.T) {
	s := newServer()
	var status struct {
		Nodes      []object
		Nodearrays []struct{ Buckets []object }
	}
	if err := json.Unmarshal(s.status(call{cluster: s.clusters[Cluster], query: url.Values{"nodes": {"true"}}}).Body, &status); err != nil {
		t.Fatal(err)
	}
	bucket := status.Nodearrays[0].Buckets[0]
	for names, members := range map[string]record{
		"bucketId valid invalidReason maxCount maxCoreCount activeCount activeCoreCount availableCount availableCoreCount quotaCount quotaCoreCount " +
			"consumedCoreCount maxPlacementGroupSize maxPlacementGroupCoreSize placementGroups lastCapacityFailure activeNodes": fieldsOf(encode(bucket)),
		"vcpuCount pcpuCount gpuCount memory infiniband":      fieldsOf(bucket["virtualMachine"]),
		"Name NodeId Template MachineType Status TargetState": fieldsOf(encode(status.Nodes[0])),
	} {
		for name := range strings.FieldsSeq(names) {
			if members[strings.ToLower(name)].value == nil {
				t.Errorf("%s is missing", name)
			}
		}
	}
}
