package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resourcegraph/armresourcegraph"
)

// evictions reads Resource Graph. The table is empty in some tenants, which means "not known".
func (c *Client) evictions(ctx context.Context, region string) (map[string]string, error) {
	credential, err := c.managerCredential()
	if err != nil {
		return nil, err
	}
	client, err := armresourcegraph.NewClient(credential, &c.options)
	if err != nil {
		return nil, err
	}
	request := armresourcegraph.QueryRequest{
		Query: new("SpotResources | where type =~ 'microsoft.compute/skuspotevictionrate/location' | where location =~ '" + region +
			"' | project id, skuName = tostring(sku.name), evictionRate = tostring(properties.evictionRate)"),
		Options: &armresourcegraph.QueryRequestOptions{ResultFormat: new(armresourcegraph.ResultFormatObjectArray)},
	}
	bands := map[string]string{}
	for {
		page, err := client.Resources(ctx, request, nil)
		if err != nil {
			return nil, err
		}
		// The SDK leaves the rows untyped.
		var rows []struct {
			Size string `json:"skuName"`
			Rate string `json:"evictionRate"`
		}
		encoded, err := json.Marshal(page.Data)
		if err == nil {
			err = json.Unmarshal(encoded, &rows)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the rows: %w", err)
		}
		for _, row := range rows {
			bands[strings.ToLower(row.Size)] = strings.NewReplacer("%", "", " ", "").Replace(row.Rate)
		}
		if valueOf(page.SkipToken) == "" {
			return bands, nil
		}
		request.Options.SkipToken = page.SkipToken
	}
}
