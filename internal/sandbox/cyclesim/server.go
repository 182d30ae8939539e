// Package cyclesim simulates a CycleCloud server: the documented status and node
// calls, and the undocumented ones behind the vendor's CLI.
package cyclesim

import (
	_ "embed"
	"encoding/json"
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
	RemovesDefinitions   sim.Behaviour = "cyclecloud-removes-definitions"
	AcceptsAnyRemoval    sim.Behaviour = "cyclecloud-accepts-any-removal"
	DropsOmittedArrays   sim.Behaviour = "cyclecloud-drops-omitted-arrays"
	EditsOutlastImport   sim.Behaviour = "cyclecloud-edits-outlast-import"
	MasksPasswords       sim.Behaviour = "cyclecloud-masks-passwords"
	OtherRecordForm      sim.Behaviour = "cyclecloud-other-record-form"
	BriefRecords         sim.Behaviour = "cyclecloud-brief-records"
	OmitsUnstartedNodes  sim.Behaviour = "cyclecloud-omits-unstarted-nodes"
	RunningNodesLag      sim.Behaviour = "cyclecloud-running-nodes-lag"
	FillsInVersions      sim.Behaviour = "cyclecloud-fills-in-versions"
	DropsAdditionalSpecs sim.Behaviour = "cyclecloud-drops-additional-specs"
	MergesTags           sim.Behaviour = "cyclecloud-merges-tags"
	CountsBooleans       sim.Behaviour = "cyclecloud-counts-booleans"
	ZeroIsNoLimit        sim.Behaviour = "cyclecloud-zero-is-no-limit"
	KeepAliveIsSilent    sim.Behaviour = "cyclecloud-keep-alive-is-silent"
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
	// fixed holds the records of the [[node]] sections, by name.
	fixed map[string]record
}

type array struct {
	name string
	// imported comes from the template, and edited from the web interface. Edits lie on top.
	imported, edited record
	activated        bool
	// demand is how many nodes the waiting jobs need.
	demand int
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
	core.Behaviours.Define(BriefRecords, "only the datastore shows cluster-init, volumes and a fixed node's configuration")
	core.Behaviours.Define(OmitsUnstartedNodes, "the node list lacks the fixed nodes of a cluster that is not started")
	core.Behaviours.Define(RunningNodesLag, "a running fixed node's record does not follow an import")
	core.Behaviours.Define(FillsInVersions, "a cluster-init spec without a version is stored with one")
	core.Behaviours.Define(DropsAdditionalSpecs, "AdditionalClusterInitSpecs shows only as entries of ClusterInitSpecs")
	core.Behaviours.Define(MergesTags, "Tags.NAME adds to a record that Tags holds, and does not replace it")
	core.Behaviours.Define(CountsBooleans, "an InitialCount of true or false is stored as 1 or 0")
	core.Behaviours.Define(ZeroIsNoLimit, "a MaxCount or MaxCoreCount of 0 sets no limit")
	core.Behaviours.Define(KeepAliveIsSilent, "nodes/terminate answers OK for a KeepAlive node, which it leaves running")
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
		s.clusters[name] = &cluster{fixed: map[string]record{}}
	}
	c := s.clusters[name]
	c.parameters, c.types = result.parameters, result.types
	if s.core.Behaviours.On(DropsOmittedArrays) {
		c.arrays = slices.DeleteFunc(c.arrays, func(a *array) bool { return result.arrays[a.name] == nil })
	}
	for nodeName, definition := range result.fixed {
		if c.fixed[nodeName] == nil || !c.started || !s.core.Behaviours.On(RunningNodesLag) {
			c.fixed[nodeName] = definition
		}
	}
	for _, arrayName := range slices.Sorted(maps.Keys(result.arrays)) {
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
			s.launch(c, a, a.record().count("InitialCount"))
		}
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
