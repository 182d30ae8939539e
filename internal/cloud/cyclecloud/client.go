// Package cyclecloud is a client for a CycleCloud server, and the procedures
// that write and delete one nodearray through it.
//
// Replies hold secrets. None is logged, and an error quotes only a refusal, redacted.
package cyclecloud

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/endpoint"
	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/perrun"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/nodearray"
)

const (
	// attemptTimeout must exceed the 30 seconds for which startcluster waits.
	attemptTimeout = 2 * time.Minute
	maxReplyBytes  = 64 << 20
)

// Config says how to reach a server.
type Config struct {
	URL string
	// Without a Username the client signs in through Entra, with a token from Token.
	Username, Password string
	Token              func(ctx context.Context, scope string) (string, error)

	CACertificate      string
	InsecureSkipVerify bool
	// SecretParameters go by "NAME" or, for one cluster, by "CLUSTER/NAME".
	SecretParameters map[string]string
	MaxRetries       int
	UserAgent        string
}

// Client is safe for concurrent use.
type Client struct {
	config   Config
	base     *url.URL
	http     *http.Client
	signIn   signIn
	redactor redactor

	locks      perrun.Locks
	statuses   perrun.Cache[string, *nodearray.Status]
	parameters perrun.Cache[string, nodearray.Parameters]
	surveys    perrun.Cache[string, *nodearray.Status]

	mu sync.Mutex
	// imported holds the template that this run last imported into each cluster.
	imported map[string]*cctemplate.Cluster
}

// New checks the configuration. It makes no call.
func New(config Config) (*Client, error) {
	base, err := endpoint.Parse(config.URL)
	if err != nil {
		return nil, fmt.Errorf("cyclecloud.url: %w", err)
	}
	httpClient, err := endpoint.Client(config.CACertificate, config.InsecureSkipVerify)
	if err != nil {
		return nil, fmt.Errorf("cyclecloud.ca_certificate: %w", err)
	}
	switch {
	case (config.Username == "") != (config.Password == ""):
		return nil, errors.New("cyclecloud.username and cyclecloud.password go together; leave both out to sign in through Entra")
	case config.Username == "" && !endpoint.Private(base):
		return nil, errors.New("cyclecloud.url must use https to sign in through Entra; for a local user, set username and password")
	}
	c := &Client{config: config, base: base, http: httpClient, imported: map[string]*cctemplate.Cluster{}, signIn: signIn{turn: make(chan struct{}, 1)}}
	c.redactor.add(config.Password)
	for _, secret := range config.SecretParameters {
		c.redactor.add(secret)
	}
	return c, nil
}

// RefusedError is a reply that is not a success.
type RefusedError struct {
	Status int
	// Message is the reply's text, redacted.
	Message string
}

func (e *RefusedError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the server answered %d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

func refusedWith(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*RefusedError](err)
	return ok && slices.Contains(statuses, refused.Status)
}

// errMalformed never quotes the reply, whose secrets may not be known yet.
var errMalformed = errors.New("the reply is not the JSON that CycleCloud sends; check that cyclecloud.url is the server's base URL")

type request struct {
	method string
	// path is escaped already.
	path        string
	query       url.Values
	contentType string
	body        string
	anonymous   bool
	// conflictIsFinal marks a call for which 409 is an answer, not a reason to wait.
	conflictIsFinal bool
	// decode reads a successful reply. If it fails, the call is repeated.
	decode func(body []byte) error
}

func into[T any](target *T) func([]byte) error {
	return func(body []byte) error {
		var fresh T
		err := json.Unmarshal(body, &fresh)
		*target = fresh
		return err
	}
}

// call sends a request, again while the failure may pass. Every request here is safe to repeat.
func (c *Client) call(ctx context.Context, r request) error {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.Multiplier, pace.MaxInterval = 200*time.Millisecond, 2, 30*time.Second
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		wait, err := c.signedAttempt(ctx, r)
		if last = err; wait > 0 {
			err = backoff.RetryAfter(wait)
		}
		return struct{}{}, err
	},
		backoff.WithBackOff(pace), backoff.WithMaxTries(uint(max(c.config.MaxRetries, 0))+1), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(_ error, wait time.Duration) {
			tflog.Warn(ctx, fmt.Sprintf("CycleCloud: repeating %s %s in %s: %v", r.method, r.path, wait.Round(time.Millisecond), last))
		}))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(last, ctx.Err()):
		return fmt.Errorf("%s %s: %w, after: %w", r.method, r.path, ctx.Err(), last)
	default:
		return fmt.Errorf("%s %s: %w", r.method, r.path, last)
	}
}

// attempt sends a request once. It returns the seconds that the server asks the client to wait.
func (c *Client) attempt(ctx context.Context, r request, authorization string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	target := strings.TrimSuffix(c.base.String()+r.path+"?"+r.query.Encode(), "?")
	req, err := http.NewRequestWithContext(ctx, r.method, target, strings.NewReader(r.body))
	if err != nil {
		return 0, backoff.Permanent(err)
	}
	// The datastore's query path is known to work with this Accept.
	for name, value := range map[string]string{
		"Accept": "*/*", "User-Agent": c.config.UserAgent, "Content-Type": r.contentType, "Authorization": authorization,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, transportError(err)
	}
	defer func() { _ = resp.Body.Close() }()
	tflog.Debug(ctx, fmt.Sprintf("CycleCloud: %s %s: %d", r.method, r.path, resp.StatusCode))

	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return c.refusal(r, resp, body)
	case err != nil:
		return 0, fmt.Errorf("reading the reply: %w", err)
	case len(body) > maxReplyBytes:
		return 0, backoff.Permanent(errors.New("the reply is larger than 64 MiB"))
	case r.decode != nil && r.decode(body) != nil:
		return 0, errMalformed
	}
	return 0, nil
}

func transportError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return backoff.Permanent(fmt.Errorf("%w; CycleCloud's certificate is self-signed by default: "+
			"set cyclecloud.ca_certificate, or cyclecloud.insecure_skip_verify", err))
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return backoff.Permanent(err)
	}
	return err
}

func (c *Client) refusal(r request, resp *http.Response, body []byte) (int, error) {
	const longestWait = 120
	err := &RefusedError{Status: resp.StatusCode, Message: c.redactor.excerpt(string(body))}
	switch status := resp.StatusCode; {
	case status < http.StatusBadRequest:
		location, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
		err.Message = fmt.Sprintf("it redirects to %s; set cyclecloud.url to the server's own address", c.redactor.excerpt(location))
	case status == http.StatusConflict && !r.conflictIsFinal, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		wait, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return min(wait, longestWait), err
	}
	return 0, backoff.Permanent(err)
}

// lock keeps this process's writes to a cluster apart. The server has no version check.
func (c *Client) lock(ctx context.Context, cluster string) (unlock func(), err error) {
	release, err := c.locks.Acquire(ctx, strings.ToLower(cluster))
	if err != nil {
		return nil, fmt.Errorf("waiting for another write to cluster %q: %w", cluster, err)
	}
	return func() {
		c.statuses.Forget(cluster)
		c.parameters.Forget(cluster)
		c.surveys.Forget(cluster)
		release()
	}, nil
}
