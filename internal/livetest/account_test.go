package livetest

import (
	"cmp"
	"os"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
)

const variablePrefix = "HPC_TESTACC_AWS_"

func optional(name, fallback string) string { return cmp.Or(os.Getenv(variablePrefix+name), fallback) }

func required(t *testing.T, name string) string {
	t.Helper()
	value := optional(name, "")
	if value == "" {
		t.Fatalf("%s%s is not set: see .github/CONTRIBUTING.md", variablePrefix, name)
	}
	return value
}

// account is where the tests run. Its credentials come from the SDK's default chain.
type account struct{ sdk aws.Config }

// openAccount skips the test unless an account was asked for, and stops it if the credentials are another's.
func openAccount(t *testing.T) account {
	t.Helper()
	acctest.SkipUnlessLive(t)
	id := optional("ACCOUNT_ID", "")
	if id == "" {
		t.Skipf("set %s*: see .github/CONTRIBUTING.md", variablePrefix)
	}
	sdk, err := config.LoadDefaultConfig(t.Context(), config.WithRegion(required(t, "REGION")))
	if err != nil {
		t.Fatal(err)
	}
	caller, err := sts.NewFromConfig(sdk).GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{})
	if err != nil {
		t.Fatal(err)
	}
	if actual := aws.ToString(caller.Account); actual != id {
		t.Fatalf("the credentials are for account %s, but %sACCOUNT_ID is %s", actual, variablePrefix, id)
	}
	return account{sdk}
}

// connector starts with an empty cache, so its client reads what is there now.
func (a account) connector() *awscloud.Connector {
	return &awscloud.Connector{Config: awscloud.Config{Region: a.sdk.Region}}
}
