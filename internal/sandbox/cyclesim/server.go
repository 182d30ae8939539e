// Package cyclesim simulates a CycleCloud server: the documented status and node
// calls, and the undocumented ones behind the vendor's CLI.
package cyclesim

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// The ready-made server.
const (
	// Service names the server in the request log and in faults.
	Service = "cyclecloud"
	// Path follows the sandbox's URL to make the server's.
	Path     = "/cyclecloud"
	Username = "sandbox"
	Password = "sandbox-cyclecloud-password"

	// Cluster is started, and was imported from Template.
	Cluster = "research"
	// SecretParameter is the cluster's one password, and Secret its value.
	SecretParameter = "AccountingPassword"
	Secret          = "sandbox-accounting-secret"
)

// Template is the text that the ready-made cluster was imported from.
//
//go:embed slurm.txt
var Template string

// What the vendor's documents leave open.
const (
	RemovesDefinitions sim.Behaviour = "cyclecloud-removes-definitions"
	AcceptsAnyRemoval  sim.Behaviour = "cyclecloud-accepts-any-removal"
	DropsOmittedArrays sim.Behaviour = "cyclecloud-drops-omitted-arrays"
	EditsOutlastImport sim.Behaviour = "cyclecloud-edits-outlast-import"
	MasksPasswords     sim.Behaviour = "cyclecloud-masks-passwords"
	OtherRecordForm    sim.Behaviour = "cyclecloud-other-record-form"
)

// Server holds the clusters.
type Server struct {
	core  *sim.Core
	azure *azuresim.Subscription

	mu       sync.Mutex
	clusters map[string]*cluster
	failures []time.Time
	unlocks  time.Time
	nextID   int
}

type cluster struct {
	started    bool
	parameters record
	types      map[string]string
	arrays     []*array
	nodes      []*node
}

type array struct {
	name string
	// imported comes from the template, and edited from the web interface. Edits lie on top.
	imported, edited record
	activated        bool
}

type node struct {
	Name        string `json:"Name"`
	ID          string `json:"NodeId"`
	Array       string `json:"Template"`
	MachineType string `json:"MachineType"`
	Status      string `json:"Status"`
	TargetState string `json:"TargetState"`
	// looksLeft is how many more listings show the node as terminating.
	looksLeft int
}

// New adds the server, with one started Slurm cluster, to a sandbox.
func New(core *sim.Core, azure *azuresim.Subscription) *Server {
	s := &Server{core: core, azure: azure, clusters: map[string]*cluster{}}
	core.Behaviours.Define(RemovesDefinitions, "nodes/remove deletes a nodearray's definition")
	core.Behaviours.Define(AcceptsAnyRemoval, "nodes/remove answers OK for a definition, even one that it keeps")
	core.Behaviours.Define(DropsOmittedArrays, "an import deletes the nodearrays that its template lacks")
	core.Behaviours.Define(EditsOutlastImport, "an attribute edited on the server wins over the template's")
	core.Behaviours.Define(MasksPasswords, "the parameter query shows asterisks for a password")
	core.Behaviours.Define(OtherRecordForm, "status has keys in lower case, sizes as one text, and Extends")
	core.Add(s)
	s.addControlRoutes()
	if err := s.Import(Import{Cluster: Cluster, Template: Template, Started: true}); err != nil {
		panic(err)
	}
	return s
}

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

// load is a forced import: it creates an unknown cluster, and resets parameters that are left out.
func (s *Server) load(name, text, header string, parameters map[string]json.RawMessage) (*cluster, error) {
	result, err := instantiate(text, header, parameters)
	if err != nil {
		return nil, err
	}
	if s.clusters[name] == nil {
		s.clusters[name] = &cluster{}
	}
	c := s.clusters[name]
	c.parameters, c.types = result.parameters, result.types
	if s.core.Behaviours.On(DropsOmittedArrays) {
		c.arrays = slices.DeleteFunc(c.arrays, func(a *array) bool { return result.arrays[a.name] == nil })
	}
	for _, arrayName := range result.names {
		a := c.array(arrayName)
		if a == nil {
			a = &array{name: arrayName, edited: record{}}
			c.arrays = append(c.arrays, a)
		}
		a.imported = result.arrays[arrayName]
		if !s.core.Behaviours.On(EditsOutlastImport) {
			maps.DeleteFunc(a.edited, func(key string, _ field) bool { return a.imported[key].value != nil })
		}
	}
	return c, nil
}

func (s *Server) start(c *cluster) {
	c.started = true
	for _, a := range c.arrays {
		if !a.activated {
			a.activated = true
			s.launch(c, a, get[int](a.record(), "InitialCount"))
		}
	}
}

// launch gives each new node the lowest number that is free.
func (s *Server) launch(c *cluster, a *array, count int) {
	size := ""
	if sizes := a.record().list("MachineType"); len(sizes) > 0 {
		size = sizes[0]
	}
	taken := map[string]bool{}
	for _, n := range c.nodes {
		taken[n.Name] = true
	}
	for number := 1; count > 0; number++ {
		name := fmt.Sprintf("%s-%d", a.name, number)
		if taken[name] {
			continue
		}
		count--
		s.nextID++
		c.nodes = append(c.nodes, &node{
			Name: name, ID: fmt.Sprintf("node-%08d", s.nextID), Array: a.name, MachineType: size, Status: "Ready", TargetState: "Started",
		})
	}
}

func (c *cluster) array(name string) *array {
	for _, a := range c.arrays {
		if strings.EqualFold(a.name, name) {
			return a
		}
	}
	return nil
}

func (a *array) record() record {
	merged := maps.Clone(a.imported)
	for _, f := range a.edited {
		merged.set(f.key, f.value)
	}
	return merged
}

// Change acts on an array as the web interface or the autoscaler would.
type Change struct {
	// Set edits attributes by dotted key. Null removes one.
	Set map[string]json.RawMessage `json:"set"`
	// Launch starts that many nodes.
	Launch int `json:"launch"`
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
	case change.Launch > mostNodes:
		return fmt.Errorf("launch takes at most %d nodes", mostNodes)
	}
	for key, value := range change.Set {
		c.array(arrayName).edited[strings.ToLower(key)] = field{key: key, value: value}
	}
	s.launch(c, c.array(arrayName), change.Launch)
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
		view := View{Started: c.started, Parameters: map[string]string{}, Arrays: map[string]ArrayView{}}
		for _, f := range c.parameters {
			view.Parameters[f.key] = string(encode(f.value))
		}
		for _, a := range c.arrays {
			attributes := map[string]string{}
			for key, f := range a.record() {
				attributes[key] = string(f.value)
			}
			view.Arrays[a.name] = ArrayView{Activated: a.activated, Nodes: c.active(a, ""), Attributes: attributes}
		}
		views[name] = view
	}
	return views
}

// active counts an array's nodes that are not off, of one size or of all.
func (c *cluster) active(a *array, size string) int {
	count := 0
	for _, n := range c.nodes {
		if n.Array == a.name && n.Status != "Off" && (size == "" || n.MachineType == size) {
			count++
		}
	}
	return count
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
