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
	{"QueryNodes", regexp.MustCompile(`^GET /exec/query/() Cloud\.Node$`), (*Server).queryNodes, false},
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
	// The datastore has one path, and faults must tell its two queries apart.
	if strings.Contains(r.URL.Query().Get("q"), " from Cloud.Node ") {
		path += " Cloud.Node"
	}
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

var nodeQuery = regexp.MustCompile(`^select ([\w, ]+) from Cloud\.Node where ClusterName === ("(?:[^"\\]|\\.)*")` +
	regexp.QuoteMeta(` && (Template === Name || IsArray === true) && Abstract =!= true`) + `$`)

func (s *Server) queryNodes(c call) sim.Reply {
	match := nodeQuery.FindStringSubmatch(c.query.Get("q"))
	if match == nil || c.query.Get("format") != "json" {
		return failure(http.StatusBadRequest, "Of Cloud.Node, the sandbox answers only the query for a cluster's definitions, as JSON")
	}
	definitions := map[string]record{}
	clusterName, _ := strconv.Unquote(match[2])
	if found := s.clusters[clusterName]; found != nil {
		maps.Copy(definitions, found.fixed)
		for _, a := range found.arrays {
			definitions[a.name] = a.record()
			definitions[a.name].set("IsArray", encode(true))
		}
	}
	rows := []object{}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		r := s.stored(definitions[name])
		r.set("Name", encode(name))
		members, row := fieldsOf(r.nested()), object{}
		for column := range strings.SplitSeq(match[1], ", ") {
			row[column] = members[strings.ToLower(column)].value
		}
		rows = append(rows, row)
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
