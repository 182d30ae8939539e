package azure

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// newCredential builds azidentity's chain. A managed identity is used only on request, through
// AZURE_TOKEN_CREDENTIALS: probing for one stalls every plan that runs outside Azure.
func (c *Client) newCredential() (azcore.TokenCredential, error) {
	options, ownAuthority := c.options.ClientOptions, c.config.AuthorityURL != ""
	if c.config.ClientSecret != "" {
		return azidentity.NewClientSecretCredential(c.config.TenantID, c.config.ClientID, c.config.ClientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: ownAuthority})
	}
	if os.Getenv("AZURE_TOKEN_CREDENTIALS") != "" {
		return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: ownAuthority, TenantID: c.config.TenantID,
		})
	}
	if credential, err := azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: ownAuthority,
	}); err == nil {
		return credential, nil
	}
	if credential, err := azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: ownAuthority, TenantID: c.config.TenantID, ClientID: c.config.ClientID,
	}); err == nil {
		return credential, nil
	}
	return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: c.config.TenantID})
}

// Token signs in to Entra for another audience, such as a CycleCloud server.
func (c *Client) Token(ctx context.Context, scope string) (string, error) {
	const margin = 5 * time.Minute
	fetch := func(ctx context.Context) (azcore.AccessToken, error) {
		credential, err := c.credential()
		if err != nil {
			return azcore.AccessToken{}, err
		}
		return credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	}
	token, err := c.tokenCache.Get(ctx, scope, fetch)
	if err == nil && time.Until(token.ExpiresOn) < margin {
		c.tokenCache.Forget(scope)
		token, err = c.tokenCache.Get(ctx, scope, fetch)
	}
	if err != nil {
		// The caller decides whether to try again, and must not get this failure back.
		c.tokenCache.Forget(scope)
		return "", errors.New(brief(err))
	}
	return token.Token, nil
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
