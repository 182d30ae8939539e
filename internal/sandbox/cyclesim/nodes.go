package cyclesim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// A node is a VM of an array.
type node struct {
	Name          string `json:"Name"`
	ID            string `json:"NodeId"`
	Array         string `json:"Template"`
	MachineType   string `json:"MachineType"`
	Status        string `json:"Status"`
	TargetState   string `json:"TargetState"`
	Interruptible bool   `json:"Interruptible"`
	KeepAlive     bool   `json:"KeepAlive,omitempty"`
	// looksLeft is how many more listings show the node as terminating.
	looksLeft int
}

// launch gives each new node the lowest number that is free.
func (s *Server) launch(c *cluster, a *array, count int) {
	r, size := a.record(), ""
	if sizes := r.list("MachineType"); len(sizes) > 0 {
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
			Interruptible: get[bool](r, "Interruptible"), KeepAlive: get[bool](r, "KeepAlive"),
		})
	}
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

// autoscale starts the nodes that waiting jobs lack, as a scheduler's autoscaler does after an eviction or a termination.
func (s *Server) autoscale(c *cluster) {
	for _, a := range c.arrays {
		r := a.record()
		sizes := r.list("MachineType")
		if a.demand == 0 || !c.started || !a.activated || len(sizes) == 0 ||
			r.isFalse("Configuration.autoscale.enabled") || r.isFalse("Configuration.slurm.autoscale") {
			continue
		}
		s.launch(c, a, min(a.demand, s.mostNodes(r, sizes[0]))-c.active(a, ""))
	}
}

// listNodes moves terminating nodes on and runs the autoscaler, so that a wait takes a few looks and no set time.
func (s *Server) listNodes(c call) sim.Reply {
	for _, n := range c.cluster.nodes {
		n.looksLeft--
		if n.Status == "Terminating" && n.looksLeft < 0 {
			n.Status = "Off"
		}
	}
	s.autoscale(c.cluster)
	return success(http.StatusOK, map[string][]json.RawMessage{"nodes": s.nodeRecords(c.cluster)})
}

func (s *Server) nodeRecords(c *cluster) []json.RawMessage {
	records := []json.RawMessage{}
	status, target := "Off", "Terminated"
	if c.started {
		status, target = "Ready", "Started"
	}
	for _, name := range slices.Sorted(maps.Keys(c.fixed)) {
		r := s.shown(c.fixed[name])
		if s.core.Behaviours.On(BriefRecords) {
			r.drop("Configuration.")
		}
		for key, text := range map[string]string{"Name": name, "Template": name, "NodeId": "fixed-" + name, "Status": status, "TargetState": target} {
			r.set(key, encode(text))
		}
		if c.started || !s.core.Behaviours.On(OmitsUnstartedNodes) {
			records = append(records, r.nested())
		}
	}
	for _, n := range c.nodes {
		records = append(records, encode(n))
	}
	return records
}

type nodeResult struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

type selection struct {
	Names []string `json:"names"`
	IDs   []string `json:"ids"`
}

// manage applies act to each chosen node, and other to each name that is no node's. Either returns an error's text.
func manage(c call, act func(*node) string, other func(name string) string) sim.Reply {
	var chosen selection
	if json.Unmarshal(c.body, &chosen) != nil || len(chosen.Names)+len(chosen.IDs) == 0 {
		return failure(http.StatusBadRequest, "The sandbox selects nodes by names or ids")
	}
	results := []nodeResult{}
	report := func(name, problem string) {
		result := nodeResult{Name: name, Status: "OK", Error: problem}
		if problem != "" {
			result.Status = "Error"
		}
		results = append(results, result)
	}
	for _, n := range slices.Clone(c.cluster.nodes) {
		if i := slices.Index(chosen.Names, n.Name); i >= 0 {
			chosen.Names = slices.Delete(chosen.Names, i, i+1)
			report(n.Name, act(n))
		} else if slices.Contains(chosen.IDs, n.ID) {
			report(n.Name, act(n))
		}
	}
	for _, name := range chosen.Names {
		report(name, other(name))
	}
	return success(http.StatusAccepted, object{"operationId": encode("operation"), "nodes": encode(results)})
}

func (s *Server) terminate(c call) sim.Reply {
	return manage(c, func(n *node) string {
		switch {
		case n.KeepAlive && !s.core.Behaviours.On(KeepAliveIsSilent):
			return "The node has KeepAlive set"
		case !n.KeepAlive && n.TargetState != "Terminated":
			n.Status, n.TargetState, n.looksLeft = "Terminating", "Terminated", 1
		}
		return ""
	}, func(string) string { return "No such node" })
}

func (s *Server) remove(c call) sim.Reply {
	return manage(c, func(n *node) string {
		if n.Status != "Off" {
			return "The node must be terminated first"
		}
		c.cluster.nodes = slices.DeleteFunc(c.cluster.nodes, func(other *node) bool { return other == n })
		return ""
	}, func(name string) string {
		a := c.cluster.array(name)
		switch {
		case a != nil && s.core.Behaviours.On(RemovesDefinitions):
			c.cluster.arrays = slices.DeleteFunc(c.cluster.arrays, func(other *array) bool { return other == a })
		case a == nil || !s.core.Behaviours.On(AcceptsAnyRemoval):
			return "No such node"
		}
		return ""
	})
}
