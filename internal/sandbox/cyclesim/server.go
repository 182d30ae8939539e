// Package cyclesim simulates a CycleCloud server: the documented status and node
// calls, and the undocumented ones behind the vendor's CLI.
package cyclesim

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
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

func (a *array) record() record {
	merged := maps.Clone(a.imported)
	for _, f := range a.edited {
		merged.set(f.key, f.value)
	}
	return merged
}
