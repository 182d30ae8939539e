package cyclecloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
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
	var reply struct {
		Nodes []node `json:"nodes"`
	}
	err := c.call(ctx, request{method: http.MethodGet, path: clusterPath(cluster, "/nodes"), decode: into(&reply)})
	return reply.Nodes, err
}

// drain terminates an array's nodes, and any that start meanwhile. It names them
// by id: a filter that the server misread could end the whole cluster's.
func (c *Client) drain(ctx context.Context, cluster, name string) error {
	err := poll.Until(ctx, func() error {
		nodes, err := c.nodes(ctx, cluster)
		left := ids(nodes, func(n node) bool { return n.belongsTo(name) && !n.isOff() })
		if err != nil || len(left) == 0 {
			return err
		}
		if running := ids(nodes, func(n node) bool { return n.belongsTo(name) && !n.isOff() && !n.isEnding() }); len(running) > 0 {
			if err := c.manageNodes(ctx, cluster, "terminate", selector{IDs: running}); err != nil {
				return err
			}
		}
		return poll.NotYet("it has nodes to terminate: %d left", len(left))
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
