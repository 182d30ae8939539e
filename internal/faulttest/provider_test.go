package faulttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

// These tests set environment variables, so they run one at a time.

func (r *rig) expectCaller(prefix string, requests sim.Requests) {
	r.t.Helper()
	if len(requests) == 0 {
		r.t.Error("no call arrived")
	}
	for _, request := range requests {
		if !strings.HasPrefix(request.Caller, prefix) {
			r.t.Errorf("%s came from %q, want %s", request.Operation, request.Caller, prefix)
		}
	}
}

func TestAProfileGivesKeysAndRegion(t *testing.T) {
	r := newRig(t, sim.AllOff)
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte("[profile lab]\nregion = us-east-2\naws_access_key_id = lab-key\naws_secret_access_key = lab-secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", file)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	r.awsBlock["profile"] = "absent"
	r.Apply(group()).Fails("loading the AWS configuration", "absent")
	r.awsBlock["profile"] = "lab"
	r.Converge(group())
	r.expectCaller("lab-key", r.cloud.Log.All())
}

func TestAnAssumedRoleMakesEveryCall(t *testing.T) {
	r := newRig(t, sim.AllOff)
	r.awsBlock["assume_role"] = args{"role_arn": "arn:aws:iam::123456789012:role/deploy", "session_name": "nightly", "external_id": "partner-7", "duration": "2h"}
	r.Converge(group())
	log := r.cloud.Log.All()
	for _, service := range []string{awssim.PCS, awssim.EC2, awssim.IAM} {
		r.expectCaller(awssim.AssumedKeyPrefix, log.To(service))
	}
	for _, want := range []string{"role/deploy", "nightly", "partner-7", "7200"} {
		if sent := string(log.Of("AssumeRole")[0].Input); !strings.Contains(sent, want) {
			t.Errorf("AssumeRole lacks %q: %s", want, sent)
		}
	}
	r.cloud.Faults.Inject(sim.Fault{Kind: sim.AccessDenied, Operation: "AssumeRole", Times: sim.Always})
	r.Plan(group()).Fails("getting AWS credentials", "sts:AssumeRole")
}

func TestEndpointsComeFromTheBlockAndThenTheEnvironment(t *testing.T) {
	r, forEC2, forIAM := newRig(t, sim.AllOff), newRig(t, sim.AllOff), newRig(t, sim.AllOff)
	t.Setenv("AWS_ENDPOINT_URL", r.cloud.URL)
	t.Setenv("AWS_ENDPOINT_URL_EC2", forEC2.cloud.URL)
	t.Setenv("AWS_ENDPOINT_URL_IAM", forEC2.cloud.URL)
	r.awsBlock["endpoints"] = args{"iam": forIAM.cloud.URL}
	r.Converge(group())
	for service, target := range map[string]*rig{awssim.PCS: r, awssim.EC2: forEC2, awssim.IAM: forIAM} {
		if log := target.cloud.Log.All(); len(log) == 0 || len(log.To(service)) != len(log) {
			t.Errorf("the endpoint of %s got %v", service, log.Operations())
		}
	}
}

func TestMaxRetriesBoundsTheAttempts(t *testing.T) {
	r := newRig(t, sim.AllOff).furnish()
	r.Converge(queue())
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	r.cloud.Faults.Inject(sim.Fault{Kind: sim.ServerError, Operation: "GetQueue", Times: sim.Always})
	for _, c := range []struct {
		maxRetries *int
		attempts   int
	}{{new(0), 1}, {new(2), 3}, {nil, 2}} {
		r.awsBlock["max_retries"] = c.maxRetries
		r.cloud.Log.Clear()
		r.Plan(queue()).Fails("InternalServerException")
		if got := len(r.cloud.Log.All().Of("GetQueue")); got != c.attempts {
			t.Errorf("%d attempts, want %d", got, c.attempts)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for want, variables := range map[string][]string{
		"no AWS region is configured": {"AWS_REGION", "AWS_DEFAULT_REGION"},
		"getting AWS credentials":     {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, sim.AllOff)
			for _, name := range variables {
				t.Setenv(name, "")
			}
			if r.Apply(group()).Fails(want); len(r.cloud.Log.All()) > 0 || len(r.State) > 0 {
				t.Errorf("it called %v, and saved %v", r.cloud.Log.All().Operations(), r.State)
			}
		})
	}
}

func TestARunWithNoAWSTypeMakesNoAWSCall(t *testing.T) {
	r := newRig(t, sim.AllOff)
	r.awsBlock["assume_role"] = args{"role_arn": "arn:aws:iam::123456789012:role/deploy"}
	r.Provider["cyclecloud"] = args{
		"url": r.cloud.URL + cyclesim.Path, "username": cyclesim.Username, "password": cyclesim.Password,
		"secret_parameters": args{cyclesim.SecretParameter: cyclesim.Secret},
	}
	r.Converge(config{"hpc_spot_nodearray.spot": {
		"cluster": cyclesim.Cluster, "cluster_template": cyclesim.Template, "name": "spot",
		"extends": []string{"htc"}, "machine_types": []string{"Standard_F72s_v2"}, "max_count": 10,
	}})
	if log := r.cloud.Log.All(); len(log.To(cyclesim.Service)) != len(log) {
		t.Errorf("it called %v", log.Operations())
	}
}
