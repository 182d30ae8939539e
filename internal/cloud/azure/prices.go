package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
)

type pricePage struct {
	Items        []priceItem `json:"Items"`
	NextPageLink string      `json:"NextPageLink"`
}

type priceItem struct {
	Size    string    `json:"armSkuName"`
	Meter   string    `json:"meterName"`
	Product string    `json:"productName"`
	Type    string    `json:"type"`
	Price   float64   `json:"retailPrice"`
	Since   time.Time `json:"effectiveStartDate"`
}

// isLinuxVM leaves out the rows of other products that share a size's name.
func (i priceItem) isLinuxVM() bool {
	return i.Type == "Consumption" && i.Price > 0 && !strings.Contains(i.Meter, "Low Priority") &&
		!strings.Contains(i.Product, "Windows") && !strings.Contains(strings.ReplaceAll(i.Product, " ", ""), "CloudServices")
}

// priceList reads the retail price list, which has no SDK client and needs no credentials.
func (c *Client) priceList(ctx context.Context, region, size string) (map[string]nodearray.Price, error) {
	type meter struct {
		size string
		spot bool
	}
	options := c.options.ClientOptions
	// The list usually asks for a minute's pause, and the SDK gives up on one above this.
	options.Retry.MaxRetryDelay = 2 * time.Minute
	pipeline := runtime.NewPipeline("retailprices", "v1.0.0", runtime.PipelineOptions{PerRetry: []policy.Policy{priceThrottle{}}}, &options)
	filter := "serviceName eq 'Virtual Machines' and armRegionName eq '" + region + "' and priceType eq 'Consumption'"
	if size != "" {
		filter += " and armSkuName eq '" + size + "'"
	}
	next := c.prices.String() + "/api/retail/prices?api-version=2023-01-01-preview&$filter=" + url.PathEscape(filter)
	latest := map[meter]priceItem{}
	for seen := map[string]bool{}; next != "" && !seen[next]; {
		seen[next] = true
		page, err := c.pricePage(ctx, pipeline, next)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			key := meter{size: strings.ToLower(item.Size), spot: strings.Contains(item.Meter, "Spot")}
			if item.isLinuxVM() && !item.Since.Before(latest[key].Since) {
				latest[key] = item
			}
		}
		next = strings.ReplaceAll(page.NextPageLink, " ", "%20")
	}
	prices := map[string]nodearray.Price{}
	for key := range latest {
		prices[key.size] = nodearray.Price{Spot: latest[meter{key.size, true}].Price, Regular: latest[meter{key.size, false}].Price}
	}
	return prices, nil
}

func (c *Client) pricePage(ctx context.Context, pipeline runtime.Pipeline, link string) (pricePage, error) {
	var page pricePage
	request, err := runtime.NewRequest(ctx, http.MethodGet, link)
	if err != nil {
		return page, err
	}
	if request.Raw().URL.Hostname() != c.prices.Hostname() {
		return page, errors.New("the next page is on another host")
	}
	response, err := pipeline.Do(request) //nolint:bodyclose // the pipeline has read and closed it
	if err != nil {
		return page, err
	}
	if response.StatusCode != http.StatusOK {
		return page, runtime.NewResponseError(response)
	}
	err = runtime.UnmarshalAsJSON(response, &page)
	if err == nil && page.Items == nil {
		// A throttled call is reported to answer like this. An unknown region gives an empty list.
		err = errors.New("the reply has no Items, so the price list may be throttling")
	}
	return page, err
}

// priceThrottle shows the SDK the pause that the price list asks for in a header of its own.
type priceThrottle struct{}

func (priceThrottle) Do(request *policy.Request) (*http.Response, error) {
	response, err := request.Next()
	if err != nil {
		return nil, err
	}
	if wait := response.Header.Get("x-ms-ratelimit-retailPrices-retry-after"); wait != "" {
		response.Header.Set("Retry-After", wait)
	}
	return response, nil
}
