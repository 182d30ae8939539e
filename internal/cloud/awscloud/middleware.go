package awscloud

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	pcstypes "github.com/aws/aws-sdk-go-v2/service/pcs/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/hashicorp/terraform-plugin-log/tflog"
)

const defaultAttempts = 8

// retryer keeps the SDK's pace. It also honours PCS's retryAfterSeconds, which the SDK ignores.
type retryer struct{ *retry.Standard }

// newRetryer calls renew when AWS says that the credentials have expired, and tries again if that returns true.
func newRetryer(attempts int, renew func() bool) aws.Retryer {
	return retryer{retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		// The SDK's retry budget is shared by all resources of a run, and one bad minute would spend it.
		o.RateLimiter = ratelimit.None
		o.Retryables = slices.Insert(o.Retryables, 0, retry.IsErrorRetryable(retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if hasCode(err, "ExpiredToken", "ExpiredTokenException", "RequestExpired") && renew() {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		})))
		// A repeat is safe: it carries the same client token.
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if _, garbled := errors.AsType[*smithy.DeserializationError](err); garbled {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})}
}

func (r retryer) RetryDelay(attempt int, cause error) (time.Duration, error) {
	delay, err := r.Standard.RetryDelay(attempt, cause)
	if throttled, ok := errors.AsType[*pcstypes.ThrottlingException](cause); ok {
		delay = max(delay, min(time.Duration(aws.ToInt32(throttled.RetryAfterSeconds))*time.Second, retry.DefaultMaxBackoff))
	}
	return delay, err
}

// serverClock follows the Date header of AWS's replies.
type serverClock struct{ offset atomic.Int64 }

func (c *serverClock) now() time.Time { return time.Now().Add(time.Duration(c.offset.Load())) }

func (c *serverClock) observe(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("ObserveClock",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if response, ok := out.RawResponse.(*smithyhttp.Response); ok && response.Response != nil {
				if date, parseErr := http.ParseTime(response.Header.Get("Date")); parseErr == nil {
					c.offset.Store(int64(time.Until(date)))
				}
			}
			return out, metadata, err
		}), middleware.After)
}

type writesKey struct{}

// TrackWrites returns a context, and a function that reports whether any write under it ended in anything but a plain
// refusal. A call's own error cannot tell, since it is only the last attempt's.
func TrackWrites(ctx context.Context) (_ context.Context, mayHaveWritten func() bool) {
	written := new(atomic.Bool)
	outer, _ := ctx.Value(writesKey{}).([]*atomic.Bool)
	return context.WithValue(ctx, writesKey{}, append(slices.Clip(outer), written)), written.Load
}

var writeOperation = regexp.MustCompile(`^(Create|Update|Delete|Tag|Untag)`)

func noteWrites(stack *middleware.Stack) error {
	if !writeOperation.MatchString(stack.ID()) {
		return nil
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("NoteWrite",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if trackers, tracked := ctx.Value(writesKey{}).([]*atomic.Bool); tracked && (err == nil || mayHaveTakenEffect(err)) {
				for _, written := range trackers {
					written.Store(true)
				}
			}
			return out, metadata, err
		}), middleware.Before)
}

// logCalls logs no input or output: user data and credentials pass through these calls.
func logCalls(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("LogCall",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			start := time.Now()
			out, metadata, err := next.HandleInitialize(ctx, in)
			tflog.Debug(ctx, "Called AWS", map[string]any{
				"service":     awsmiddleware.GetServiceID(ctx),
				"operation":   awsmiddleware.GetOperationName(ctx),
				"duration_ms": time.Since(start).Milliseconds(),
				"error_code":  errorCode(err),
			})
			return out, metadata, err
		}), middleware.After)
}
