package cyclecloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
)

// ErrNoCluster says that the server has no cluster of that name.
var ErrNoCluster = errors.New("the server has no such cluster")

type statusReply struct {
	TargetState string `json:"targetState"`
	MaxCount    *int64 `json:"maxCount"`
	Nodearrays  []struct {
		Name    string          `json:"name"`
		Record  json.RawMessage `json:"nodearray"`
		Buckets []bucketReply   `json:"buckets"`
	} `json:"nodearrays"`
}

type bucketReply struct {
	Definition struct {
		MachineType string `json:"machineType"`
	} `json:"definition"`
	InvalidReason          string `json:"invalidReason"`
	ActiveCount            int    `json:"activeCount"`
	RegionalQuotaCoreCount *int64 `json:"regionalQuotaCoreCount"`
	FamilyQuotaCoreCount   *int64 `json:"familyQuotaCoreCount"`
	VirtualMachine         struct {
		VCPUCount      int `json:"vcpuCount"`
		VCPUQuotaCount int `json:"vcpuQuotaCount"`
	} `json:"virtualMachine"`
}

func clusterPath(cluster, rest string) string { return "/clusters/" + url.PathEscape(cluster) + rest }

// Status returns a cluster's arrays. It is read once in a run, and again after a write.
func (c *Client) Status(ctx context.Context, cluster string) (*nodearray.Status, error) {
	return c.statuses.Get(ctx, cluster, func(ctx context.Context) (*nodearray.Status, error) { return c.readStatus(ctx, cluster) })
}

// Parameters returns a cluster's parameters, cached like Status.
func (c *Client) Parameters(ctx context.Context, cluster string) (nodearray.Parameters, error) {
	return c.parameters.Get(ctx, cluster, func(ctx context.Context) (nodearray.Parameters, error) { return c.readParameters(ctx, cluster) })
}

// Secrets returns the user's secret parameters that apply to a cluster.
func (c *Client) Secrets(cluster string) map[string]string {
	secrets := map[string]string{}
	for key, secret := range c.config.SecretParameters {
		slash := strings.LastIndex(key, "/")
		name := strings.ToLower(key[slash+1:])
		_, taken := secrets[name]
		if slash < 0 && !taken || slash >= 0 && strings.EqualFold(key[:slash], cluster) {
			secrets[name] = secret
		}
	}
	return secrets
}

func (c *Client) readStatus(ctx context.Context, cluster string) (*nodearray.Status, error) {
	var reply statusReply
	err := c.call(ctx, request{
		method: http.MethodGet, path: clusterPath(cluster, "/status"), query: url.Values{"nodes": {"false"}},
		decode: func(body []byte) error {
			// Any other JSON would read as a cluster without arrays, and drop them all from state.
			if into(&reply)(body) != nil || reply.Nodearrays == nil && reply.MaxCount == nil {
				return errMalformed
			}
			return nil
		},
	})
	if refusedWith(err, http.StatusNotFound) {
		return nil, c.confirmMissing(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	status := &nodearray.Status{Started: strings.EqualFold(reply.TargetState, "Started")}
	for _, entry := range reply.Nodearrays {
		array := nodearray.Array{Name: entry.Name, Record: c.record(entry.Record)}
		for _, bucket := range entry.Buckets {
			array.Buckets = append(array.Buckets, nodearray.Bucket{
				MachineType:   bucket.Definition.MachineType,
				NotActivated:  bucket.InvalidReason == "NotActivated",
				Disabled:      bucket.InvalidReason == "DisabledMachineType",
				ActiveNodes:   bucket.ActiveCount,
				VCPUs:         cmp.Or(bucket.VirtualMachine.VCPUQuotaCount, bucket.VirtualMachine.VCPUCount),
				RegionalCores: bucket.RegionalQuotaCoreCount,
				FamilyCores:   bucket.FamilyQuotaCoreCount,
			})
		}
		status.Arrays = append(status.Arrays, array)
	}
	return status, nil
}

// record reads the server's record of a node or an array, and keeps its secrets out of errors.
func (c *Client) record(raw json.RawMessage) cctemplate.Record {
	record := cctemplate.RecordFromJSON(raw)
	for key, attribute := range record {
		if attribute.Value.Kind == cctemplate.Text && (nodearray.Parameter{Name: key}).Secret() {
			c.redactor.add(attribute.Value.Text)
		}
	}
	return record
}

// confirmMissing tells a missing cluster from a wrong URL, which answers 404 too.
func (c *Client) confirmMissing(ctx context.Context, cluster string) error {
	var clusters []struct {
		Name string `json:"ClusterName"`
	}
	err := c.call(ctx, request{method: http.MethodGet, path: "/cloud/api/clusters", query: url.Values{"summary": {"true"}}, decode: into(&clusters)})
	switch {
	case refusedWith(err, http.StatusNotFound):
		return fmt.Errorf("no CycleCloud server answers at %s; check cyclecloud.url and its path", c.base)
	case err != nil && !refusedWith(err, http.StatusForbidden):
		return err
	}
	var names []string
	for _, other := range clusters {
		if other.Name == cluster {
			return fmt.Errorf("the server lists cluster %q, but has no status for it", cluster)
		}
		names = append(names, other.Name)
	}
	return fmt.Errorf("%w: %q is not among %q", ErrNoCluster, cluster, names)
}

// quote writes a string for the datastore's query language.
func quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func (c *Client) query(ctx context.Context, query string, decode func([]byte) error) error {
	return c.call(ctx, request{method: http.MethodGet, path: "/exec/query/", query: url.Values{"q": {query}, "format": {"json"}}, decode: decode})
}

func (c *Client) readParameters(ctx context.Context, cluster string) (nodearray.Parameters, error) {
	var rows []struct {
		Name  string          `json:"Name"`
		Type  string          `json:"ParameterType"`
		Value json.RawMessage `json:"Value"`
	}
	query := "select Name, ParameterType, Value from Cloud.ClusterParameter where ClusterName === " + quote(cluster)
	if err := c.query(ctx, query, into(&rows)); err != nil {
		return nil, fmt.Errorf("reading the cluster's parameters, which an import would otherwise reset: %w", err)
	}
	parameters := nodearray.Parameters{}
	for _, row := range rows {
		if row.Name != "" {
			parameters.Add(nodearray.Parameter(row))
		}
	}
	c.guard(parameters)
	return parameters, nil
}

// guard keeps parameters out of errors. Any free text could be a secret, whatever its name and type;
// sizes, images, regions and the like are not, and make an error useful.
func (c *Client) guard(parameters nodearray.Parameters) {
	const shortestSecret = 8
	for _, parameter := range parameters {
		chosenFromAList := strings.HasPrefix(parameter.Type, "Cloud.") || strings.HasPrefix(parameter.Type, "Azure.")
		parts := cctemplate.Record{}
		parts.SetJSON(parameter.Name, parameter.Value)
		for _, part := range parts {
			for _, text := range append(part.Value.Items, part.Value.Text) {
				if part.Value.Kind != cctemplate.Bool && parameter.Secret() || !chosenFromAList && len(text) >= shortestSecret {
					c.redactor.add(text)
				}
			}
		}
	}
}
