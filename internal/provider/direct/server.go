// Package direct validates and plans resources without the framework's walks of their schemas.
//
// For each value in a request the framework finds the attribute anew, and each
// lookup copies the schema. That was most of the provider's time in a
// plan. This package reads a schema once, and calls the same validators,
// defaults and resource methods. It changes no answer: its tests hold it to the
// framework's, and whatever it does not support goes to the framework.
package direct

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// Provider is a provider that never defers, and shows what it gives to its resources.
type Provider interface {
	provider.Provider
	// Runtime is nil until the provider is configured.
	Runtime() *base.Runtime
}

// Resource is a resource that asks to be served directly. Its ModifyPlan gets
// no identity and no provider_meta, and cannot defer.
type Resource interface {
	resource.ResourceWithConfigure
	resource.ResourceWithValidateConfig
	resource.ResourceWithModifyPlan
	resource.ResourceWithIdentity
	// PrivateKeys lists the keys of private state that ModifyPlan may read or write.
	PrivateKeys() []string
}

// Server has the calls that this provider serves. Until the protocol's package
// folds list resources into ProviderServer, they have an interface of their own.
type Server interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
}

type frameworkServer = Server

type server struct {
	frameworkServer
	provider Provider
	// types gives nil for a type that is left to the framework.
	types map[string]func() *resourceType
}

// NewServer returns the framework's server for a provider, with two of its calls made faster.
func NewServer(p Provider) Server {
	framework, _ := providerserver.NewProtocol6(p)().(Server)
	s := &server{frameworkServer: framework, provider: p, types: map[string]func() *resourceType{}}

	ctx := context.Background()
	var owner provider.MetadataResponse
	p.Metadata(ctx, provider.MetadataRequest{}, &owner)
	for _, build := range p.Resources(ctx) {
		var metadata resource.MetadataResponse
		build().Metadata(ctx, resource.MetadataRequest{ProviderTypeName: owner.TypeName}, &metadata)
		s.types[metadata.TypeName] = sync.OnceValue(func() *resourceType { return newResourceType(ctx, build) })
	}
	return s
}

// instance returns a configured resource of the named type, or false if the framework must serve it.
func (s *server) instance(ctx context.Context, typeName string) (Resource, *resourceType, bool) {
	load, exists := s.types[typeName]
	if !exists || load() == nil {
		return nil, nil, false
	}
	r, _ := load().build().(Resource)
	var configured resource.ConfigureResponse
	r.Configure(ctx, resource.ConfigureRequest{ProviderData: s.provider.Runtime()}, &configured)
	return r, load(), len(configured.Diagnostics) == 0
}
