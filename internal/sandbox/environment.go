package sandbox

import (
	"os"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/azuresim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/cyclesim"
)

// CloudPrefixes start the variables that can name a real account, endpoint or credential.
func CloudPrefixes() []string {
	return []string{"AWS_", "AMAZON_", "AZURE_", "ARM_", "IDENTITY_", "IMDS_", "MSI_", "CYCLECLOUD_", "HPC_"}
}

// CloudVariables returns the names, among NAME=value entries, that must be
// unset so that no client can find a real account.
func CloudVariables(environment []string) []string {
	var names []string
	for _, entry := range environment {
		name, _, _ := strings.Cut(entry, "=")
		if slices.ContainsFunc(CloudPrefixes(), func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

// DummyEnvironment gives the SDKs made-up credentials, and keeps them away from
// the user's files and from metadata services. It holds for any sandbox.
func DummyEnvironment() map[string]string {
	return map[string]string{
		"AWS_ACCESS_KEY_ID":           "sandbox",
		"AWS_SECRET_ACCESS_KEY":       "sandbox-secret-key",
		"AWS_REGION":                  awssim.Region,
		"AWS_DEFAULT_REGION":          awssim.Region,
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AZURE_TOKEN_CREDENTIALS":     "EnvironmentCredential",
		"CHECKPOINT_DISABLE":          "1",
	}
}

// Environment points Terraform and the vendors' CLIs at this sandbox.
func (s *Sandbox) Environment() map[string]string {
	variables := DummyEnvironment()
	variables["HPC_SANDBOX_URL"] = s.URL
	variables["AWS_ENDPOINT_URL"] = s.URL
	variables["AZURE_SUBSCRIPTION_ID"] = azuresim.ID
	variables["HPC_AZURE_ACCESS_TOKEN"] = azuresim.AccessToken
	variables["HPC_AZURE_RESOURCE_MANAGER_URL"] = s.URL + azuresim.Path
	variables["HPC_AZURE_PRICES_URL"] = s.URL + azuresim.Path
	variables["CYCLECLOUD_URL"] = s.URL + cyclesim.Path
	variables["CYCLECLOUD_USERNAME"] = cyclesim.Username
	variables["CYCLECLOUD_PASSWORD"] = cyclesim.Password
	variables["CYCLECLOUD_SECRET_PARAMETERS"] = `{"` + cyclesim.SecretParameter + `":"` + cyclesim.Secret + `"}`
	return variables
}
