package cyclecloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
)

type node struct {
	Name        string `json:"Name"`
	ID          string `json:"NodeId"`
	Array       string `json:"Template"`
	IsArray     bool   `json:"IsArray"`
	Status      string `json:"Status"`
	TargetState string `json:"TargetState"`
	KeepAlive   bool   `json:"KeepAlive"`
	record      json.RawMessage
}

func (n node) belongsTo(array string) bool { return !n.IsArray && strings.EqualFold(n.Array, array) }

func (n node) isEnding() bool { return strings.EqualFold(n.TargetState, "Terminated") }

func (n node) isOff() bool {
	down := n.Status == "" || strings.EqualFold(n.Status, "Off") || strings.EqualFold(n.Status, "Terminated")
	return down && (n.isEnding() || n.TargetState == "")
}

func ids(nodes []node, wanted func(node) bool) []string {
	var found []string
	for _, n := range nodes {
		if wanted(n) {
			found = append(found, n.ID)
		}
	}
	return found
}

func (c *Client) nodes(ctx context.Context, cluster string) ([]node, error) {
	var nodes []node
	err := c.call(ctx, request{method: http.MethodGet, path: clusterPath(cluster, "/nodes"), decode: func(body []byte) error {
		var reply struct {
			Nodes []json.RawMessage `json:"nodes"`
		}
		// Any other JSON would read as a cluster without nodes, and a destroy would leave them running.
		if json.Unmarshal(body, &reply) != nil || reply.Nodes == nil {
			return errMalformed
		}
		nodes = make([]node, len(reply.Nodes))
		for i, record := range reply.Nodes {
			nodes[i].record = record
			if err := json.Unmarshal(record, &nodes[i]); err != nil {
				return err
			}
		}
		return nil
	}})
	return nodes, err
}

// KeptAlive names the nodes of an array that cannot be terminated.
func (c *Client) KeptAlive(ctx context.Context, cluster, name string) ([]string, error) {
	nodes, err := c.nodes(ctx, cluster)
	return keptAlive(nodes, name), err
}

func keptAlive(nodes []node, array string) []string {
	var names []string
	for _, n := range nodes {
		if n.belongsTo(array) && n.KeepAlive && !n.isOff() && !n.isEnding() {
			names = append(names, n.Name)
		}
	}
	return names
}

// drain terminates an array's nodes. It names them by id: a filter that the server misread could end the whole
// cluster's. Unless the array is stopped, its autoscaler replaces them, so then only the present ones are waited for.
func (c *Client) drain(ctx context.Context, cluster, name string, stopped bool) error {
	var present []string
	err := poll.Until(ctx, func() error {
		nodes, err := c.nodes(ctx, cluster)
		if err != nil {
			return err
		}
		if present == nil || stopped {
			present = ids(nodes, func(n node) bool { return n.belongsTo(name) && !n.isOff() })
		}
		left := slices.DeleteFunc(nodes, func(n node) bool { return n.isOff() || !slices.Contains(present, n.ID) })
		if running := ids(left, func(n node) bool { return !n.isEnding() && !n.KeepAlive }); len(running) > 0 {
			if err := c.manageNodes(ctx, cluster, "terminate", selector{IDs: running}); err != nil {
				return err
			}
		}
		switch kept := keptAlive(left, name); {
		case len(kept) > 0:
			return fmt.Errorf("KeepAlive is set on %s; clear it in CycleCloud, and destroy again", strings.Join(kept, ", "))
		case len(left) > 0:
			return poll.NotYet("it has nodes to terminate: %d left", len(left))
		default:
			return nil
		}
	})
	if err != nil {
		return fmt.Errorf("waiting for the nodes of nodearray %q to terminate: %w", name, err)
	}
	return nil
}

type selector struct {
	Names []string `json:"names,omitempty"`
	IDs   []string `json:"ids,omitempty"`
}

var errNodeRefused = errors.New("the server refused")

func (c *Client) manageNodes(ctx context.Context, cluster, verb string, chosen selector) error {
	body, err := json.Marshal(chosen)
	if err != nil {
		return err
	}
	var reply struct {
		Nodes []struct {
			Name   string `json:"name"`
			Status string `json:"status"`
			Error  string `json:"error"`
		} `json:"nodes"`
	}
	err = c.call(ctx, request{
		method: http.MethodPost, path: clusterPath(cluster, "/nodes/"+verb), contentType: "application/json", body: string(body),
		conflictIsFinal: verb == "remove", decode: into(&reply),
	})
	if err != nil {
		return err
	}
	for _, result := range reply.Nodes {
		if strings.EqualFold(result.Status, "Error") {
			return fmt.Errorf("%w to %s %s: %s", errNodeRefused, verb, result.Name, c.redactor.excerpt(result.Error))
		}
	}
	return nil
}
