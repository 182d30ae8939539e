package awscloud

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// How long a new object may take to reach other services. HashiCorp's AWS provider allows the same for IAM and EC2.
const (
	iamLag = 2 * time.Minute
	ec2Lag = 5 * time.Minute
	// policyLag is for a denial to pass a role that is not new. The caller's own policy may still be.
	policyLag = 10 * time.Second
)

// idleRetries is how often a conflict is retried when no operation can be seen to cause it.
const idleRetries = 3

// retryWrite repeats an attempt that PCS refuses because of another operation, or of an object that it cannot
// see yet. Conflicts also have lasting causes, so it waits for them only while something in the cluster is busy.
func (c *Client) retryWrite(ctx context.Context, clusterID string, attempt func() error) error {
	idle := 0
	var lateSince time.Time
	return poll.Until(ctx, func() error {
		err := attempt()
		if late, ok := errors.AsType[lateError](err); ok {
			lateSince = cmp.Or(lateSince, time.Now())
			if time.Since(lateSince) < late.limit {
				return poll.NotYet("PCS may not see a new object yet (%v)", err)
			}
		}
		if !hasCode(err, codeConflict, codeQuota) {
			return err
		}
		objects, listErr := c.fetchNeighbours(ctx, clusterID)
		if i := slices.IndexFunc(objects, isBusy); i >= 0 {
			return poll.NotYet("%s is %s (%v)", objects[i].Label(), objects[i].Status, err)
		}
		// A failed listing shows nothing, so it is not counted, unless it is denied and will never show more.
		if listErr == nil || hasCode(listErr, codeDenied) || isNotFound(listErr) {
			idle++
		}
		if idle <= idleRetries {
			return poll.NotYet("%v", err)
		}
		return err
	})
}

func isBusy(object pcs.Object) bool { return object.Status.Busy() }

// fetchNeighbours lists a cluster and its children or, given no cluster, all clusters.
func (c *Client) fetchNeighbours(ctx context.Context, clusterID string) ([]pcs.Object, error) {
	if clusterID == "" {
		return c.fetchList(ctx, pcs.Ref{Kind: pcs.KindCluster})
	}
	cluster, clusterErr := c.fetchObject(ctx, pcs.ClusterRef(clusterID))
	groups, groupsErr := c.fetchList(ctx, pcs.Ref{Kind: pcs.KindGroup, Cluster: clusterID})
	queues, queuesErr := c.fetchList(ctx, pcs.Ref{Kind: pcs.KindQueue, Cluster: clusterID})
	return slices.Concat([]pcs.Object{cluster}, groups, queues), errors.Join(clusterErr, groupsErr, queuesErr)
}

// lateError is a refusal that may pass within limit, once a new object has become visible.
type lateError struct {
	error
	limit time.Duration
}

func (e lateError) Unwrap() error { return e.error }

// AWS does not document the words of these refusals, so the patterns are broad.
var (
	namesNewObject = regexp.MustCompile(`(?i)subnet|launch template|security group|instance profile|\bami\b|\bimage\b`)
	saysMissing    = regexp.MustCompile(`(?i)does not exist|not ?found|cannot be found`)
)

// explainWrite is explain for a create or update. It marks a refusal that may only mean that something which the
// request names is new. ProfileARN is the instance profile that the request passes, if any.
func (c *Client) explainWrite(ctx context.Context, err error, profileARN string) error {
	err = explain(err)
	if !hasCode(err, codeValidation, codeDenied) {
		return err
	}
	text, denied := strings.ToLower(err.Error()), hasCode(err, codeDenied)
	if profileARN != "" && (denied || strings.Contains(text, "profile")) {
		profile, readErr := c.fetchProfile(ctx, profileARN)
		if readErr != nil || profile.Missing || c.Now().Sub(profile.Created) < iamLag {
			return lateError{err, iamLag}
		}
		if denied {
			return lateError{err, policyLag}
		}
	}
	if !denied && namesNewObject.MatchString(text) && saysMissing.MatchString(text) && !strings.Contains(text, "reservation") {
		return lateError{err, ec2Lag}
	}
	return err
}

// BeginApply tells the client that this run writes. Terraform does not tell a provider whether
// it plans for a plan or for an apply, so this is the first sign that new EC2 objects deserve minutes.
func (c *Client) BeginApply() { c.applying.Store(true) }

// newObjectLag is how long to look for an EC2 object that a plan names.
func (c *Client) newObjectLag() time.Duration {
	if c.applying.Load() {
		return ec2Lag
	}
	return consistencyLag
}
