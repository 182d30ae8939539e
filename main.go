// Command terraform-provider-hpc serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider"
)

// version is set by the release build.
var version = "dev"

// gcPercent trades some memory for fewer collections. The framework makes much garbage and keeps little.
const gcPercent = 175

func main() {
	attach := flag.Bool("debug", false, "wait for a debugger, and print how to attach Terraform")
	flag.Parse()

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	for _, name := range unreadLogs(os.Environ()) {
		if err := os.Setenv(name, "off"); err != nil {
			log.Fatal(err)
		}
	}
	err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{
		Address: "registry.terraform.io/hpc-tf/hpc",
		Debug:   *attach,
	})
	if err != nil {
		log.Fatal(err)
	}
}

// unreadLogs names the SDK's loggers if no TF_LOG variable asks for logs. Left
// alone, they write trace logs that the CLI discards.
func unreadLogs(environment []string) []string {
	asks := func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") && !strings.HasSuffix(entry, "=") }
	if slices.ContainsFunc(environment, asks) {
		return nil
	}
	return []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"}
}
