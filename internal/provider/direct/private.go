package direct

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// privateState is the framework's envelope for private state: a JSON object of byte strings.
type privateState struct {
	entries map[string][]byte
	// keys are the resource's. The other entries pass through unread.
	keys []string
}

// openPrivate gives a request its private state, or returns false if that cannot be read.
func openPrivate(ctx context.Context, encoded []byte, keys []string, req *resource.ModifyPlanRequest) (privateState, bool) {
	private := privateState{keys: keys}
	if len(encoded) > 0 && json.Unmarshal(encoded, &private.entries) != nil {
		return private, false
	}
	for _, value := range private.entries {
		if !json.Valid(value) {
			return private, false
		}
	}
	allocate(&req.Private)
	for _, key := range keys {
		if len(req.Private.SetKey(ctx, key, private.entries[key])) > 0 {
			return private, false
		}
	}
	return private, true
}

// allocate points at a new value of a type that the framework does not export.
func allocate[T any](pointer **T) { *pointer = new(T) }

// seal encodes the private state as ModifyPlan has left it.
func (p privateState) seal(ctx context.Context, resp *resource.ModifyPlanResponse) []byte {
	entries := map[string][]byte{}
	maps.Copy(entries, p.entries)
	for _, key := range p.keys {
		value, diags := resp.Private.GetKey(ctx, key)
		resp.Diagnostics.Append(diags...)
		if entries[key] = value; len(value) == 0 {
			delete(entries, key)
		}
	}
	if len(entries) == 0 {
		return nil
	}
	encoded, err := json.Marshal(entries)
	if err != nil {
		resp.Diagnostics.AddError("Cannot encode the resource's private state", err.Error())
	}
	return encoded
}
