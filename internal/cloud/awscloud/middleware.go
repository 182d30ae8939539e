package awscloud

import (
	"context"
	"errors"
	"net/http"
	"strings"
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

const (
	defaultAttempts = 8
	longestBackoff  = 20 * time.Second
)

func newRetryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.Backoff = retry.BackoffDelayerFunc(retryDelay)
		// The SDK's retry budget is shared by all resources of a run, and one bad minute would spend it.
		o.RateLimiter = ratelimit.None
		// A repeat is safe: it carries the same client token.
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if _, garbled := errors.AsType[*smithy.DeserializationError](err); garbled {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

// retryDelay starts at a quarter of the SDK's delay, and honours PCS's retryAfterSeconds, which the SDK ignores.
func retryDelay(attempt int, cause error) (time.Duration, error) {
	const speedUp = 4
	delay, err := retry.NewExponentialJitterBackoff(speedUp*longestBackoff).BackoffDelay(attempt, cause)
	delay /= speedUp
	if throttled, ok := errors.AsType[*pcstypes.ThrottlingException](cause); ok {
		delay = max(delay, min(time.Duration(aws.ToInt32(throttled.RetryAfterSeconds))*time.Second, longestBackoff))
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

type uncertainKey struct{}

// trackUncertainty returns a flag that is set once any attempt at a create ends in anything but
// a plain refusal. The call's own error cannot tell, since it is only the last attempt's.
func trackUncertainty(ctx context.Context) (context.Context, *atomic.Bool) {
	uncertain := new(atomic.Bool)
	return context.WithValue(ctx, uncertainKey{}, uncertain), uncertain
}

func noteUncertainty(stack *middleware.Stack) error {
	if !strings.HasPrefix(stack.ID(), "Create") {
		return nil
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("NoteUncertainty",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleDeserialize(ctx, in)
			if uncertain, asked := ctx.Value(uncertainKey{}).(*atomic.Bool); asked && (err == nil || mayHaveTakenEffect(err)) {
				uncertain.Store(true)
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
