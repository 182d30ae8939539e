package direct

import "github.com/hashicorp/terraform-plugin-go/tfprotov6"

// FrameworkServer is what a test puts behind a server.
type FrameworkServer = frameworkServer

// Intercept lets a test see which calls a server hands to the framework.
func Intercept(s tfprotov6.ProviderServer, wrap func(FrameworkServer) FrameworkServer) {
	if s, ok := s.(*server); ok {
		s.frameworkServer = wrap(s.frameworkServer)
	}
}
