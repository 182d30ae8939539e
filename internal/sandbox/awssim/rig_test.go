package awssim_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/pcs"
	"github.com/aws/smithy-go"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// rig is an account with real SDK clients that never retry.
type rig struct {
	*sim.Core
	*awssim.Account
	t      *testing.T
	config aws.Config
	pcs    *pcs.Client
	ec2    *ec2.Client
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{Core: sim.New(), t: t}
	// Slurm 25.05 can still be created on this day.
	r.Clock.Set(time.Date(2026, 11, 1, 9, 0, 0, 0, time.UTC))
	r.Account = awssim.New(r.Core)
	r.SetPace(awssim.Pace{})
	url := must(r.Listen(t.Context(), sim.AnyPort, nil))
	t.Cleanup(func() { _ = r.Close() })
	r.config = aws.Config{
		Region:       awssim.Region,
		BaseEndpoint: &url,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		Retryer:      func() aws.Retryer { return aws.NopRetryer{} },
	}
	r.pcs, r.ec2 = pcs.NewFromConfig(r.config), ec2.NewFromConfig(r.config)
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// expect asserts an API error whose "code: message" holds want, or success if want is empty.
func (r *rig) expect(want string, err error) {
	r.t.Helper()
	if want == "" && err == nil {
		return
	}
	failure, ok := errors.AsType[smithy.APIError](err)
	if want == "" || !ok || !strings.Contains(failure.ErrorCode()+": "+failure.ErrorMessage(), want) {
		r.t.Errorf("got the error %v, want %q", err, want)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
