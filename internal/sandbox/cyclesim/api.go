package cyclesim

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// call is a decoded request. Cluster is nil if the path names none that exists.
type call struct {
	name    string
	cluster *cluster
	query   url.Values
	body    []byte
}

type route struct {
	operation string
	pattern   *regexp.Regexp
	serve     func(*Server, call) sim.Reply
	// needsCluster answers 404 for an unknown one.
	needsCluster bool
}

var routes = []route{
	{"Metadata", regexp.MustCompile(`^GET /ui/metadata()$`), (*Server).metadata, false},
	{"ListClusters", regexp.MustCompile(`^GET /cloud/api/clusters()$`), (*Server).listClusters, false},
	{"Query", regexp.MustCompile(`^GET /exec/query/()$`), (*Server).query, false},
	{"Status", regexp.MustCompile(`^GET /clusters/([^/]+)/status$`), (*Server).status, true},
	{"ListNodes", regexp.MustCompile(`^GET /clusters/([^/]+)/nodes$`), (*Server).listNodes, true},
	{"TerminateNodes", regexp.MustCompile(`^POST /clusters/([^/]+)/nodes/terminate$`), (*Server).terminate, true},
	{"RemoveNodes", regexp.MustCompile(`^POST /clusters/([^/]+)/nodes/remove$`), (*Server).remove, true},
	{"ImportCluster", regexp.MustCompile(`^POST /cloud/api/import_cluster/([^/]+)$`), (*Server).importCluster, false},
	{"StartCluster", regexp.MustCompile(`^POST /cloud/actions/startcluster/([^/]+)$`), (*Server).startCluster, true},
}

// Accept implements sim.Service.
func (s *Server) Accept(r *http.Request, body []byte) *sim.Call {
	path, mine := strings.CutPrefix(r.URL.EscapedPath(), Path)
	for _, route := range routes {
		match := route.pattern.FindStringSubmatch(r.Method + " " + path)
		if !mine || match == nil {
			continue
		}
		name, _ := url.PathUnescape(match[1])
		user, _, _ := r.BasicAuth()
		return &sim.Call{
			Service: Service, Operation: route.operation, Caller: user, Write: r.Method == http.MethodPost,
			Input: encode(map[string]string{"cluster": name}),
			Serve: func() sim.Reply {
				s.mu.Lock()
				defer s.mu.Unlock()
				switch {
				case route.operation != "Metadata" && !s.signsIn(r):
					return failure(http.StatusUnauthorized, "Authentication failed")
				case route.needsCluster && s.clusters[name] == nil:
					return failure(http.StatusNotFound, "Cluster not found")
				}
				return route.serve(s, call{name: name, cluster: s.clusters[name], query: r.URL.Query(), body: body})
			},
			// A careless server echoes the request, secrets and all.
			Refuse: func(kind sim.FaultKind) sim.Reply {
				form, _ := url.ParseQuery(string(body))
				return failure(azuresim.StatusOf(kind), "Request failed. "+form.Get("parameters"))
			},
		}
	}
	return nil
}

// signsIn locks the account for five minutes after five failures within one.
func (s *Server) signsIn(r *http.Request) bool {
	const tries = 5
	user, password, basic := r.BasicAuth()
	if !basic {
		return r.Header.Get("Authorization") == "Bearer "+azuresim.TokenFor("api://"+azuresim.CycleCloudApplication)
	}
	now := s.core.Clock.Now()
	if user == Username && password == Password {
		return now.After(s.unlocks)
	}
	s.failures = append(slices.DeleteFunc(s.failures, func(t time.Time) bool { return now.Sub(t) > time.Minute }), now)
	if len(s.failures) >= tries {
		s.unlocks = now.Add(5 * time.Minute)
	}
	return false
}

func failure(status int, message string) sim.Reply {
	return sim.Reply{Status: status, Body: []byte(message), ErrorCode: http.StatusText(status)}
}

func success[T any](status int, body T) sim.Reply {
	return sim.Reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: encode(body)}
}

type object = map[string]json.RawMessage

func (s *Server) metadata(call) sim.Reply {
	return success(http.StatusOK, map[string]object{"entra": {
		"enabled": encode(true), "clientId": encode(azuresim.CycleCloudApplication), "tenantId": encode(azuresim.Tenant),
	}})
}

func (s *Server) listClusters(call) sim.Reply {
	rows := []map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(s.clusters)) {
		rows = append(rows, map[string]string{"ClusterName": name})
	}
	return success(http.StatusOK, rows)
}

var parameterQuery = regexp.MustCompile(`^select Name, ParameterType, Value from Cloud\.ClusterParameter where ClusterName === ("(?:[^"\\]|\\.)*")$`)

func (s *Server) query(c call) sim.Reply {
	match := parameterQuery.FindStringSubmatch(c.query.Get("q"))
	if match == nil || c.query.Get("format") != "json" {
		return failure(http.StatusBadRequest, "The sandbox answers only the query for a cluster's parameters, as JSON")
	}
	rows := []object{}
	name, _ := strconv.Unquote(match[1])
	if found := s.clusters[name]; found != nil {
		for _, key := range slices.Sorted(maps.Keys(found.parameters)) {
			row := object{"Name": encode(found.parameters[key].key), "ParameterType": nil, "Value": found.parameters[key].value}
			if found.types[key] != "" {
				row["ParameterType"] = encode(found.types[key])
			}
			if found.types[key] == "Password" && get[string](found.parameters, key) != "" && s.core.Behaviours.On(MasksPasswords) {
				row["Value"] = encode("********")
			}
			rows = append(rows, row)
		}
	}
	return success(http.StatusOK, rows)
}

func (s *Server) importCluster(c call) sim.Reply {
	form, err := url.ParseQuery(string(c.body))
	var parameters object
	switch {
	case err != nil:
		return failure(http.StatusBadRequest, "The body is not a form")
	case c.cluster != nil && form.Get("force") != "true":
		return failure(http.StatusBadRequest, "The cluster exists")
	case form.Has("parameters") && (form.Get("parameters_format") != "json" || json.Unmarshal([]byte(form.Get("parameters")), &parameters) != nil):
		return failure(http.StatusBadRequest, "The parameters are not a JSON object")
	}
	if _, err := s.load(c.name, form.Get("cluster"), form.Get("template"), parameters); err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	return sim.Reply{Status: http.StatusOK, Body: []byte("Imported")}
}

func (s *Server) startCluster(c call) sim.Reply {
	s.start(c.cluster)
	return sim.Reply{Status: http.StatusOK}
}

// listNodes moves terminating nodes on, so that a wait takes a few looks and no set time.
func (s *Server) listNodes(c call) sim.Reply {
	for _, n := range c.cluster.nodes {
		if n.looksLeft--; n.Status == "Terminating" && n.looksLeft < 0 {
			n.Status = "Off"
		}
	}
	return success(http.StatusOK, map[string][]*node{"nodes": append([]*node{}, c.cluster.nodes...)})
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
		if n.TargetState != "Terminated" {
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
