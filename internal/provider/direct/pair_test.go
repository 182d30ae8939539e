package direct_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/direct"
)

// pair serves two instances of one provider, offline: one directly, and one by the framework alone.
type pair struct {
	t                 testing.TB
	direct, framework tfprotov6.ProviderServer
	schemas           map[string]*tfprotov6.Schema
	// handedOver says whether the direct server gave its last call to the framework.
	handedOver bool
}

func newPair(t testing.TB, build func() direct.Provider) *pair {
	t.Helper()
	p := &pair{t: t, framework: providerserver.NewProtocol6(build())()}
	p.direct = direct.Intercept(direct.NewServer(build()), func(s direct.Server) direct.Server { return spy{s, &p.handedOver} })
	for _, server := range []tfprotov6.ProviderServer{p.direct, p.framework} {
		described := must(server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{}))
		configured := must(server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{
			Config: encode(fromJSON(described.Provider.ValueType(), `{"offline": true}`)),
		}))
		if diagnostics := slices.Concat(described.Diagnostics, configured.Diagnostics); len(diagnostics) > 0 {
			t.Fatal(*diagnostics[0])
		}
		p.schemas = described.ResourceSchemas
	}
	return p
}

type spy struct {
	direct.Server
	called *bool
}

func (s spy) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	*s.called = true
	return s.Server.ValidateResourceConfig(ctx, req)
}

func (s spy) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	*s.called = true
	return s.Server.PlanResourceChange(ctx, req)
}

// validate fails the test if the servers disagree, and reports whether the configuration is faultless.
func (p *pair) validate(typeName string, config tftypes.Value) bool {
	p.t.Helper()
	p.handedOver = false
	req := &tfprotov6.ValidateResourceConfigRequest{TypeName: typeName, Config: encode(config)}
	got, want := must(p.direct.ValidateResourceConfig(p.t.Context(), req)), must(p.framework.ValidateResourceConfig(p.t.Context(), req))
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		p.t.Fatalf("validating %s (-framework +direct):\n%s\nconfiguration: %s", typeName, diff, config)
	}
	return len(want.Diagnostics) == 0
}

// plan fails the test if the servers disagree in any part of their answers.
func (p *pair) plan(req *tfprotov6.PlanResourceChangeRequest) *tfprotov6.PlanResourceChangeResponse {
	p.t.Helper()
	p.handedOver = false
	got, want := must(p.direct.PlanResourceChange(p.t.Context(), req)), must(p.framework.PlanResourceChange(p.t.Context(), req))
	// Maps are encoded in no fixed order.
	decoded := cmp.FilterPath(func(at cmp.Path) bool { return at.String() == "PlannedState" },
		cmp.Transformer("decoded", func(state tfprotov6.DynamicValue) string {
			return must(state.Unmarshal(p.schemas[req.TypeName].ValueType())).String()
		}))
	if diff := cmp.Diff(want, got, inAnyOrder, decoded); diff != "" {
		p.t.Fatalf("planning %s (-framework +direct):\n%s\nconfiguration: %q\nprior state: %q", req.TypeName, diff, req.Config, req.PriorState)
	}
	return want
}

// inAnyOrder allows for the framework's walking of maps.
var inAnyOrder = cmp.Transformer("sorted", func(diagnostics []*tfprotov6.Diagnostic) []*tfprotov6.Diagnostic {
	key := func(d *tfprotov6.Diagnostic) string { return d.Attribute.String() + d.Summary + d.Detail }
	return slices.SortedFunc(slices.Values(diagnostics), func(a, b *tfprotov6.Diagnostic) int { return strings.Compare(key(a), key(b)) })
})

// change is the request that a CLI would make. Either value may be null.
func (p *pair) change(typeName string, prior, config tftypes.Value) *tfprotov6.PlanResourceChangeRequest {
	return &tfprotov6.PlanResourceChangeRequest{
		TypeName: typeName, Config: encode(config), PriorState: encode(prior),
		ProposedNewState: encode(propose(p.schemas[typeName].Block.Attributes, prior, config)),
	}
}

// propose keeps the prior value of each computed attribute that is not configured, as the CLIs do.
func propose(attributes []*tfprotov6.SchemaAttribute, prior, config tftypes.Value) tftypes.Value {
	if prior.IsNull() || config.IsNull() || !config.IsKnown() {
		return config
	}
	if config.Type().Is(tftypes.List{}) {
		before, elements := as[[]tftypes.Value](prior), slices.Clone(as[[]tftypes.Value](config))
		for i := range min(len(before), len(elements)) {
			elements[i] = propose(attributes, before[i], elements[i])
		}
		return tftypes.NewValue(config.Type(), elements)
	}
	before, members := membersOf(prior), membersOf(config)
	for _, a := range attributes {
		if a.Computed && members[a.Name].IsNull() {
			members[a.Name] = before[a.Name]
		} else if a.NestedType != nil {
			members[a.Name] = propose(a.NestedType.Attributes, before[a.Name], members[a.Name])
		}
	}
	return tftypes.NewValue(config.Type(), members)
}

func membersOf(object tftypes.Value) map[string]tftypes.Value {
	return as[map[string]tftypes.Value](object.Copy())
}

func as[T []tftypes.Value | map[string]tftypes.Value](value tftypes.Value) T {
	converted := new(T)
	return *must(converted, value.As(converted))
}

// fromJSON makes null whatever the text leaves out.
func fromJSON(valueType tftypes.Type, text string) tftypes.Value {
	return must((&tfprotov6.RawState{JSON: []byte(text)}).Unmarshal(valueType))
}

func encode(value tftypes.Value) *tfprotov6.DynamicValue {
	return new(must(tfprotov6.NewDynamicValue(value.Type(), value)))
}

// must is for errors that only a mistake in the test can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
