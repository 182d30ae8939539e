package cyclesim

import (
	"net/http"
	"net/http/httptest"
	"net/url"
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
