package provider

import (
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

// NewServer returns the server of a new provider.
func NewServer(version string) tfprotov6.ProviderServer {
	server, _ := providerserver.NewProtocol6(New(version))().(frameworkServer)
	return unknownObjectServer{server}
}

// Serve makes this process the provider, until the CLI ends it. With attach set, it prints how to point a CLI at it.
func Serve(version string, attach bool) error {
	for _, name := range unreadLogs(os.Environ()) {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	var options []tf6server.ServeOpt
	if attach {
		options = append(options, tf6server.WithManagedDebug())
	}
	return tf6server.Serve("registry.terraform.io/hpc-tf/hpc", func() tfprotov6.ProviderServer { return NewServer(version) }, options...)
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
