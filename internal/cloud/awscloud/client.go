// Package awscloud reads and writes PCS, EC2, IAM and Service Quotas in the domain's terms.
// It does the waiting, retrying, caching and locking.
//
// Exported reads are cached for the run, which is one plan or one apply. Writes
// read afresh under the object's lock, and drop what they outdate.
package awscloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/perrun"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// requestTimeout bounds one attempt, so that a silent server cannot hang a plan.
const requestTimeout = time.Minute

// Config says how to reach AWS. What is empty comes from the SDK's environment variables and files.
type Config struct {
	Region  string
	Profile string
	// MaxRetries is nil for the default.
	MaxRetries *int
	// WebIdentity is assumed first, if both are set.
	WebIdentity                        WebIdentity
	AssumeRole                         AssumeRole
	Endpoints                          Endpoints
	DefaultTags                        map[string]string
	IgnoredTags                        pcs.TagFilter
	AllowedAccounts, ForbiddenAccounts []string
	// AppID is added to the user agent.
	AppID string
}

// RestrictsAccounts reports whether the credentials must be checked before any other call.
func (c Config) RestrictsAccounts() bool { return len(c.AllowedAccounts)+len(c.ForbiddenAccounts) > 0 }

// Endpoints are URLs in place of AWS's own.
type Endpoints struct{ PCS, EC2, IAM, STS, ServiceQuotas string }

// Connector builds a Client on first use, so that a run which never touches AWS needs no credentials.
type Connector struct {
	Config Config

	loaded    perrun.Cache[struct{}, aws.Config]
	connected perrun.Cache[struct{}, *Client]
}

// Region finds the region with no network call. It is empty if none is configured.
func (c *Connector) Region(ctx context.Context) string {
	if c.Config.Region != "" {
		return c.Config.Region
	}
	loaded, _ := c.load(ctx)
	return loaded.Region
}

func (c *Connector) load(ctx context.Context) (aws.Config, error) {
	return c.loaded.Get(ctx, struct{}{}, func(ctx context.Context) (aws.Config, error) {
		return config.LoadDefaultConfig(ctx,
			config.WithRegion(c.Config.Region),
			config.WithSharedConfigProfile(c.Config.Profile),
			config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		)
	})
}

// Connect returns the run's Client.
func (c *Connector) Connect(ctx context.Context) (*Client, error) {
	return c.connected.Get(ctx, struct{}{}, func(ctx context.Context) (*Client, error) {
		sdk, err := c.load(ctx)
		if err != nil {
			return nil, fmt.Errorf("loading the AWS configuration: %w", err)
		}
		if sdk.Region == "" {
			return nil, errors.New("no AWS region is configured: set aws.region in the provider block, or AWS_REGION")
		}
		client := newClient(sdk.Copy(), c.Config)
		if _, err := client.credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("getting AWS credentials (to plan without them, set offline = true): %w", explain(err))
		}
		if err := client.checkAccount(ctx, c.Config); err != nil {
			return nil, err
		}
		return client, nil
	})
}

// Client is safe for concurrent use.
type Client struct {
	pcs *pcsapi.Client
	// pcsRetrying also repeats a call after a conflict. That suits reads and tags; other writes must be built anew: see change.
	pcsRetrying   *pcsapi.Client
	ec2           ec2Operations
	iam           iamOperations
	sts           *sts.Client
	serviceQuotas *servicequotas.Client

	region      string
	credentials aws.CredentialsProvider
	defaultTags map[string]string
	clock       serverClock
	locks       perrun.Locks
	deletes     deleteActivity
	applying    atomic.Bool
	// newTemplates holds the names of the node templates that this run makes for new groups.
	newTemplates sync.Map

	clusters       perrun.Cache[string, pcs.Cluster]
	groups         perrun.Cache[pcs.Ref, pcs.Group]
	queues         perrun.Cache[pcs.Ref, pcs.Queue]
	children       perrun.Cache[pcs.Ref, []pcs.Object]
	tags           perrun.Cache[string, pcs.Tags]
	templates      perrun.Cache[pcs.TemplateRef, pcs.Template]
	subnets        perrun.Cache[string, []pcs.Subnet]
	zones          perrun.Cache[string, []string]
	instanceTypes  perrun.Cache[string, ec2types.InstanceTypeInfo]
	images         perrun.Cache[string, pcs.Image]
	securityGroups perrun.Cache[string, pcs.SecurityGroup]
	routeTables    perrun.Cache[string, []pcs.RouteTable]
	endpoints      perrun.Cache[string, bool]
	strategies     perrun.Cache[string, string]
	permissions    perrun.Cache[[2]string, bool]
	quotas         perrun.Cache[pcs.Quota, int]
	profiles       perrun.Cache[string, pcs.Profile]
	reservations   perrun.Cache[string, pcs.Reservation]
	instances      perrun.Cache[string, []pcs.Instance]
	account        perrun.Cache[struct{}, string]
}

func newClient(sdk aws.Config, settings Config) *Client {
	client := &Client{region: sdk.Region, defaultTags: settings.DefaultTags}
	client.clusters.Aliases = func(cluster pcs.Cluster) []string { return []string{cluster.ID, cluster.Name} }
	client.groups.Aliases = func(group pcs.Group) []pcs.Ref { return []pcs.Ref{group.Ref(), byName(group.Object)} }
	client.queues.Aliases = func(queue pcs.Queue) []pcs.Ref { return []pcs.Ref{queue.Ref(), byName(queue.Object)} }
	client.templates.Aliases = func(template pcs.Template) []pcs.TemplateRef { return []pcs.TemplateRef{template.Ref} }
	attempts := cmp.Or(sdk.RetryMaxAttempts, defaultAttempts)
	if settings.MaxRetries != nil {
		attempts = *settings.MaxRetries + 1
	}
	sdk.RetryMaxAttempts = attempts
	sdk.AppID = cmp.Or(sdk.AppID, settings.AppID)
	sdk.APIOptions = append(sdk.APIOptions, client.clock.observe, logCalls, noteWrites)

	newSTS := func() *sts.Client {
		return sts.NewFromConfig(sdk, func(o *sts.Options) { override(&o.BaseEndpoint, settings.Endpoints.STS) })
	}
	use := func(credentials aws.CredentialsProvider) {
		sdk.Credentials = credentials
		sdk.Retryer = func() aws.Retryer { return newRetryer(attempts, renewer(credentials)) }
	}
	use(sdk.Credentials)
	if settings.WebIdentity.ARN != "" {
		use(aws.NewCredentialsCache(settings.WebIdentity.provider(newSTS())))
	}
	if settings.AssumeRole.ARN != "" {
		use(aws.NewCredentialsCache(settings.AssumeRole.provider(newSTS())))
	}
	client.credentials = sdk.Credentials
	client.sts = newSTS()
	client.pcs = pcsapi.NewFromConfig(sdk, func(o *pcsapi.Options) { override(&o.BaseEndpoint, settings.Endpoints.PCS) })
	client.pcsRetrying = pcsapi.New(client.pcs.Options(), func(o *pcsapi.Options) { o.Retryer = retry.AddWithErrorCodes(o.Retryer, codeConflict) })
	client.ec2 = newEC2Operations(ec2.NewFromConfig(sdk, func(o *ec2.Options) { override(&o.BaseEndpoint, settings.Endpoints.EC2) }))
	client.iam = newIAMOperations(iam.NewFromConfig(sdk, func(o *iam.Options) { override(&o.BaseEndpoint, settings.Endpoints.IAM) }))
	client.serviceQuotas, client.quotas.KeepFailures = newQuotaClient(sdk, settings.Endpoints), true
	return client
}

func override(endpoint **string, url string) {
	if url != "" {
		*endpoint = &url
	}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// orZero lets a reply's optional structures be read without a nil check each.
func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// Now is the time on AWS's clock, as of its last reply. Blocks end by that clock, not by the caller's.
func (c *Client) Now() time.Time { return c.clock.now() }
