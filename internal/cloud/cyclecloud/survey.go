package cyclecloud

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
)

// Survey returns a cluster's Status with all else that the server shows of its template, cached like Status.
func (c *Client) Survey(ctx context.Context, cluster string) (*nodearray.Status, error) {
	return c.surveys.Get(ctx, cluster, func(ctx context.Context) (*nodearray.Status, error) {
		status, err := c.Status(ctx, cluster)
		if err != nil {
			return nil, err
		}
		return c.survey(ctx, cluster, status)
	})
}

// survey adds the fixed nodes, and the cluster-init and volumes that status may lack. A read that the
// server refuses for good leaves its part out, and the rules then say what they cannot see.
func (c *Client) survey(ctx context.Context, cluster string, plain *nodearray.Status) (*nodearray.Status, error) {
	survey := &nodearray.Survey{}
	unlessRefused := func(err error) error {
		if refusedWith(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusNotImplemented) {
			survey.Refusal = err.Error()
			return nil
		}
		return err
	}
	nodes, err := c.nodes(ctx, cluster)
	if err := unlessRefused(err); err != nil {
		return nil, err
	}
	for _, n := range nodes {
		if !n.IsArray && strings.EqualFold(n.Array, n.Name) {
			survey.Fixed = append(survey.Fixed, nodearray.Array{Name: n.Name, Record: c.record(n.record)})
		}
	}

	var rows []json.RawMessage
	query := "select Name, IsArray, " + strings.Join(nodearray.Columns(), ", ") + " from Cloud.Node where ClusterName === " +
		quote(cluster) + " && (Template === Name || IsArray === true) && Abstract =!= true"
	if err := unlessRefused(c.query(ctx, query, into(&rows))); err != nil {
		return nil, err
	}
	survey.Queried = len(rows) > 0
	status := &nodearray.Status{Started: plain.Started, Arrays: slices.Clone(plain.Arrays), Survey: survey}
	for _, row := range rows {
		stored := c.record(row)
		name := stored.Get("Name").String()
		if name != "" && !fillIn(status.Arrays, name, stored) && !fillIn(survey.Fixed, name, stored) && !stored.Get("IsArray").Is(true) {
			survey.Fixed = append(survey.Fixed, nodearray.Array{Name: name, Record: stored})
		}
	}
	return status, nil
}

// fillIn gives the record of that name what only the datastore shows, and reports whether there is one.
func fillIn(nodes []nodearray.Array, name string, stored cctemplate.Record) bool {
	i := slices.IndexFunc(nodes, func(node nodearray.Array) bool { return strings.EqualFold(node.Name, name) })
	if i < 0 {
		return false
	}
	record := maps.Clone(stored)
	maps.Copy(record, nodes[i].Record)
	nodes[i].Record = record
	return true
}
