package cyclecloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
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
	return poll(ctx, fmt.Sprintf("the nodes of nodearray %q to terminate", name), func() (string, error) {
		nodes, err := c.nodes(ctx, cluster)
		if err != nil {
			return "", err
		}
		left := ids(nodes, func(n node) bool { return n.belongsTo(name) && !n.isOff() })
		if len(left) == 0 {
			return "", nil
		}
		if running := ids(nodes, func(n node) bool { return n.belongsTo(name) && !n.isOff() && !n.isEnding() }); len(running) > 0 {
			err = c.manageNodes(ctx, cluster, "terminate", selector{IDs: running})
		}
		return fmt.Sprintf("%d left", len(left)), err
	})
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
