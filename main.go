// Command terraform-provider-hpc serves the provider to Terraform and OpenTofu.
package main

import (
	"flag"
	"log"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider"
)

// version is set by the release build.
var version = "dev"

func main() {
	attach := flag.Bool("debug", false, "wait for a debugger, and print how to attach Terraform")
	flag.Parse()
	if err := provider.Serve(version, *attach); err != nil {
		log.Fatal(err)
	}
}
