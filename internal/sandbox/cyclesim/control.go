package cyclesim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// Import is what an administrator does with the vendor's CLI.
type Import struct {
	Cluster  string `json:"cluster"`
	Template string `json:"template"`
	// Parameters lie over the cluster's own or, for a new one, over credentials, a region, a subnet and the Secret.
	Parameters map[string]json.RawMessage `json:"parameters"`
	Started    bool                       `json:"started"`
}

// Import creates or changes a cluster from the template's first [cluster] section.
func (s *Server) Import(in Import) error {
	blocks, err := readBlocks(in.Template)
	if err != nil {
		return err
	}
	first := slices.IndexFunc(blocks, func(b *block) bool { return b.kind == "cluster" })
	if first < 0 || in.Cluster == "" {
		return errors.New("give a cluster's name, and a template with a [cluster] section")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	parameters := map[string]json.RawMessage{
		"Credentials": encode("azure"), "Region": encode(azuresim.Region), "SubnetId": encode("hpc/main/compute"), SecretParameter: encode(Secret),
	}
	// Names ignore letter case, so one spelling must replace another.
	set := func(name string, value json.RawMessage) {
		maps.DeleteFunc(parameters, func(other string, _ json.RawMessage) bool { return strings.EqualFold(other, name) })
		parameters[name] = value
	}
	if c, exists := s.clusters[in.Cluster]; exists {
		for _, f := range c.parameters {
			set(f.key, f.value)
		}
	}
	for name, value := range in.Parameters {
		set(name, value)
	}
	c, err := s.load(in.Cluster, in.Template, blocks[first].name, parameters)
	if err != nil {
		return err
	}
	if c.started = false; in.Started {
		s.start(c)
	}
	return nil
}

// Change acts on an array as the web interface or the autoscaler would.
type Change struct {
	// Set edits attributes by dotted key. Null removes one.
	Set map[string]json.RawMessage `json:"set"`
	// Launch starts that many nodes.
	Launch int `json:"launch"`
	// Demand is how many nodes the waiting jobs need. The autoscaler starts them, and replaces those that are lost.
	Demand *int `json:"demand"`
	// KeepAlive sets or clears that attribute on the array's nodes, by name.
	KeepAlive map[string]bool `json:"keep_alive"`
}

// Change edits an array, or starts nodes in it.
func (s *Server) Change(clusterName, arrayName string, change Change) error {
	const mostNodes = 1000
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.clusters[clusterName]
	switch {
	case c == nil || c.array(arrayName) == nil:
		return fmt.Errorf("there is no nodearray %q in a cluster %q", arrayName, clusterName)
	case change.Launch > mostNodes, change.Demand != nil && *change.Demand > mostNodes:
		return fmt.Errorf("launch and demand take at most %d nodes", mostNodes)
	}
	a := c.array(arrayName)
	for key, value := range change.Set {
		a.edited[strings.ToLower(key)] = field{key: key, value: value}
	}
	s.launch(c, a, change.Launch)
	if change.Demand != nil {
		a.demand = *change.Demand
	}
	s.autoscale(c)
	for name, keep := range change.KeepAlive {
		i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.Array == a.name && n.Name == name })
		if i < 0 {
			return fmt.Errorf("nodearray %q has no node %q", arrayName, name)
		}
		c.nodes[i].KeepAlive = keep
	}
	return nil
}

// Delete removes a cluster.
func (s *Server) Delete(clusterName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.clusters, clusterName)
}

// View is a cluster's true state. Values are JSON texts.
type View struct {
	Started    bool                 `json:"started"`
	Parameters map[string]string    `json:"parameters"`
	Arrays     map[string]ArrayView `json:"nodearrays"`
	// Fixed holds the attributes of each [[node]], by dotted key in lower case.
	Fixed map[string]map[string]string `json:"fixed_nodes"`
}

// ArrayView is an array's true state.
type ArrayView struct {
	Activated bool `json:"activated"`
	// Nodes counts those that are not off.
	Nodes int `json:"nodes"`
	// Attributes go by dotted key in lower case.
	Attributes map[string]string `json:"attributes"`
}

// Clusters shows every cluster, by name.
func (s *Server) Clusters() map[string]View {
	s.mu.Lock()
	defer s.mu.Unlock()
	views := map[string]View{}
	for name, c := range s.clusters {
		view := View{Started: c.started, Parameters: map[string]string{}, Arrays: map[string]ArrayView{}, Fixed: map[string]map[string]string{}}
		for _, f := range c.parameters {
			view.Parameters[f.key] = string(encode(f.value))
		}
		for _, a := range c.arrays {
			view.Arrays[a.name] = ArrayView{Activated: a.activated, Nodes: c.active(a, ""), Attributes: a.record().texts()}
		}
		for nodeName, definition := range c.fixed {
			view.Fixed[nodeName] = definition.texts()
		}
		views[name] = view
	}
	return views
}

func (r record) texts() map[string]string {
	texts := map[string]string{}
	for key, f := range r {
		texts[key] = string(encode(f.value))
	}
	return texts
}

func (s *Server) addControlRoutes() {
	sim.Control(s.core, http.MethodGet, "cyclecloud/clusters", func(*http.Request, sim.None) (map[string]View, error) {
		return s.Clusters(), nil
	})
	sim.Control(s.core, http.MethodPost, "cyclecloud/clusters", func(_ *http.Request, in Import) (sim.None, error) {
		return sim.None{}, s.Import(in)
	})
	sim.Control(s.core, http.MethodPost, "cyclecloud/clusters/{cluster}/nodearrays/{name}", func(r *http.Request, change Change) (sim.None, error) {
		return sim.None{}, s.Change(r.PathValue("cluster"), r.PathValue("name"), change)
	})
}
