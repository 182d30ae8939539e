// Package azure reads what Azure says of Spot in a region: sizes, quota, prices
// and eviction rates. It writes nothing.
package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/endpoint"
	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/perrun"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
)

// Config says how to reach Azure. All but SubscriptionID may be empty, and that too for Token.
type Config struct {
	SubscriptionID string
	// Government chooses Azure Government. The China cloud has no Spot.
	Government bool

	TenantID, ClientID, ClientSecret string
	// AccessToken is a Resource Manager token, used in place of any sign-in.
	AccessToken string

	ResourceManagerURL, PricesURL, AuthorityURL string
	CACertificate                               string
}

// Client is safe for concurrent use, and fetches each fact once for each region.
type Client struct {
	config     Config
	options    arm.ClientOptions
	prices     *url.URL
	credential func() (azcore.TokenCredential, error)
	tokenCache tokenCache

	sizeCache     perrun.Cache[map[string]nodearray.Size]
	quotaCache    perrun.Cache[*nodearray.Quota]
	priceCache    perrun.Cache[map[string]nodearray.Price]
	evictionCache perrun.Cache[map[string]string]
}

// New checks the configuration. It makes no call and looks for no credentials.
func New(config Config) (*Client, error) {
	httpClient, err := endpoint.Client(config.CACertificate, false)
	if err != nil {
		return nil, fmt.Errorf("azure.ca_certificate: %w", err)
	}
	environment := cloud.AzurePublic
	if config.Government {
		environment = cloud.AzureGovernment
	}
	manager := environment.Services[cloud.ResourceManager]
	managerURL, err := endpoint.Parse(cmp.Or(config.ResourceManagerURL, manager.Endpoint))
	if err != nil {
		return nil, fmt.Errorf("azure.endpoints.resource_manager: %w", err)
	}
	if !endpoint.Private(managerURL) {
		return nil, errors.New("azure.endpoints.resource_manager must use https, or be on loopback")
	}
	manager.Endpoint = managerURL.String()

	c := &Client{config: config}
	if c.prices, err = endpoint.Parse(cmp.Or(config.PricesURL, "https://prices.azure.com")); err != nil {
		return nil, fmt.Errorf("azure.endpoints.prices: %w", err)
	}
	c.options = arm.ClientOptions{
		// Registering a resource provider would be a write.
		DisableRPRegistration: true,
		ClientOptions: policy.ClientOptions{
			Cloud: cloud.Configuration{
				ActiveDirectoryAuthorityHost: cmp.Or(config.AuthorityURL, environment.ActiveDirectoryAuthorityHost),
				Services:                     map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: manager},
			},
			Transport:                       httpClient,
			InsecureAllowCredentialWithHTTP: managerURL.Scheme == "http",
			Retry:                           policy.RetryOptions{RetryDelay: 250 * time.Millisecond, MaxRetries: 4, TryTimeout: time.Minute},
			Telemetry:                       policy.TelemetryOptions{ApplicationID: "terraform-provider-hpc"},
		},
	}
	c.credential = sync.OnceValues(c.newCredential)
	return c, nil
}

// newCredential builds azidentity's chain. A managed identity is used only on request, through
// AZURE_TOKEN_CREDENTIALS: probing for one stalls every plan that runs outside Azure.
func (c *Client) newCredential() (azcore.TokenCredential, error) {
	options, private := c.options.ClientOptions, c.config.AuthorityURL != ""
	if c.config.ClientSecret != "" {
		return azidentity.NewClientSecretCredential(c.config.TenantID, c.config.ClientID, c.config.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: private})
	}
	if os.Getenv("AZURE_TOKEN_CREDENTIALS") != "" {
		return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: private, TenantID: c.config.TenantID,
		})
	}
	if credential, err := azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: private,
	}); err == nil {
		return credential, nil
	}
	if credential, err := azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: private, TenantID: c.config.TenantID, ClientID: c.config.ClientID,
	}); err == nil {
		return credential, nil
	}
	return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: c.config.TenantID})
}

// Token signs in to Entra for another audience, such as a CycleCloud server.
func (c *Client) Token(ctx context.Context, scope string) (string, error) {
	token, err := c.tokenCache.get(ctx, scope, func() (azcore.AccessToken, error) {
		credential, err := c.credential()
		if err != nil {
			return azcore.AccessToken{}, err
		}
		return credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	})
	if err != nil {
		return "", errors.New(brief(err))
	}
	return token, nil
}

// tokenCache spares a run of the Azure CLI for every call, since that credential keeps no token.
type tokenCache struct {
	perrun.Cache[azcore.AccessToken]
}

func (t *tokenCache) get(ctx context.Context, scope string, fetch func() (azcore.AccessToken, error)) (string, error) {
	const margin = 5 * time.Minute
	load := func(context.Context) (azcore.AccessToken, error) { return fetch() }
	token, err := t.Get(ctx, scope, load)
	if err == nil && time.Until(token.ExpiresOn) < margin {
		t.Forget(scope)
		token, err = t.Get(ctx, scope, load)
	}
	return token.Token, err
}

type fixedToken string

func (t fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func (c *Client) managerCredential() (azcore.TokenCredential, error) {
	if c.config.AccessToken != "" {
		return fixedToken(c.config.AccessToken), nil
	}
	return c.credential()
}

// brief puts an SDK error, which can run to a page, on one line.
func brief(err error) string {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return fmt.Sprintf("Azure answered %d %s", response.StatusCode, cmp.Or(response.ErrorCode, http.StatusText(response.StatusCode)))
	}
	const longest = 500
	text := []rune(strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "----", "")), " "))
	return string(text[:min(len(text), longest)])
}
