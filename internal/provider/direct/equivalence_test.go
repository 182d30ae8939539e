package direct_test

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/direct"
)

func realProvider() direct.Provider { return provider.New("test") }

func forEachType(t *testing.T, build func() direct.Provider, test func(t *testing.T, p *pair, typeName string, g generator)) {
	t.Parallel()
	for typeName := range samples {
		t.Run(typeName, func(t *testing.T) {
			t.Parallel()
			p := newPair(t, build)
			test(t, p, typeName, newGenerator(typeName, p.schemas[typeName].ValueType()))
		})
	}
}

func TestEveryResourceThatAsksHasSamples(t *testing.T) {
	for _, build := range realProvider().Resources(t.Context()) {
		var metadata resource.MetadataResponse
		build().Metadata(t.Context(), resource.MetadataRequest{ProviderTypeName: "hpc"}, &metadata)
		if _, asks := build().(direct.Resource); asks != (len(samples[metadata.TypeName]) > 0) {
			t.Errorf("%s asks to be served directly: %t; samples: %d", metadata.TypeName, asks, len(samples[metadata.TypeName]))
		}
	}
}

func TestOnlyFaultyConfigurationsReachTheFramework(t *testing.T) {
	forEachType(t, realProvider, func(t *testing.T, p *pair, typeName string, g generator) {
		for _, sample := range g.samples {
			if !p.validate(typeName, sample) {
				t.Errorf("a sample is not valid: %s", sample)
			}
		}
		outcomes := map[bool]int{}
		for range 500 {
			config := g.vary(g.sample())
			faultless := p.validate(typeName, config)
			if outcomes[faultless]++; p.handedOver == faultless {
				t.Fatalf("faultless: %t; handed to the framework: %t\n%s", faultless, p.handedOver, config)
			}
		}
		if min(outcomes[true], outcomes[false]) < 50 {
			t.Errorf("too few of one kind to prove much: %v", outcomes)
		}
	})
}

func TestPlansEqualTheFrameworks(t *testing.T) { forEachType(t, realProvider, planLifeCycles) }

// The real resources overwrite much of the plan that they are given, which could hide a difference in it.
func TestResourcesAreGivenWhatTheFrameworkGives(t *testing.T) {
	forEachType(t, func() direct.Provider {
		return altered(func(r direct.Resource) resource.Resource { return echo{r} })
	}, planLifeCycles)
}

// planLifeCycles plans a creation, no change, an edit and a destroy, each from the state that the last one leaves.
func planLifeCycles(t *testing.T, p *pair, typeName string, g generator) {
	valueType := p.schemas[typeName].ValueType()
	absent := tftypes.NewValue(valueType, nil)
	valid := func(from tftypes.Value) tftypes.Value {
		for {
			if config := g.vary(from); p.validate(typeName, config) {
				return config
			}
		}
	}
	identityType := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"arn": tftypes.String}}
	privates := []string{``, `{}`, `{"hpc":"eyJ1bmZpbmlzaGVkIjp0cnVlfQ=="}`, `{".import_before_read":"dHJ1ZQ==","hpc":"e30=","other":"MQ=="}`}
	for range 40 {
		first := valid(g.sample())
		state, private := absent, []byte(privates[g.IntN(len(privates))])
		for _, config := range []tftypes.Value{first, first, valid(first), absent} {
			req := p.change(typeName, state, config)
			if req.PriorPrivate = private; !state.IsNull() && g.IntN(2) == 0 {
				req.PriorIdentity = &tfprotov6.ResourceIdentityData{IdentityData: encode(fromJSON(identityType, `{"arn": "arn:aws:pcs"}`))}
			}
			resp := p.plan(req)
			if p.handedOver {
				t.Fatalf("the framework had to plan %s", config)
			}
			state, private = applied(must(resp.PlannedState.Unmarshal(valueType))), resp.PlannedPrivate
		}
	}
}

// alteredProvider is the real one, with each resource that asks to be served directly wrapped.
type alteredProvider struct {
	direct.Provider
	wrap func(direct.Resource) resource.Resource
}

func altered(wrap func(direct.Resource) resource.Resource) direct.Provider {
	return alteredProvider{Provider: realProvider(), wrap: wrap}
}

func (p alteredProvider) Resources(ctx context.Context) (resources []func() resource.Resource) {
	for _, build := range p.Provider.Resources(ctx) {
		if _, asks := build().(direct.Resource); asks {
			resources = append(resources, func() resource.Resource {
				r, _ := build().(direct.Resource)
				return p.wrap(r)
			})
		}
	}
	return resources
}

// echo leaves the plan as it is given, reports its other inputs, and uses each kind of path.
type echo struct{ direct.Resource }

func (e echo) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	key := e.PrivateKeys()[0]
	remembered, _ := req.Private.GetKey(ctx, key)
	next := []byte(`{"seen":true}`)
	if len(remembered) > 0 {
		next = nil
	}
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, key, next)...)
	resp.Diagnostics.AddWarning("Inputs", string(remembered)+req.Config.Raw.String()+req.State.Raw.String())
	resp.Diagnostics.AddAttributeWarning(path.Empty(), "At the root", "")
	resp.Diagnostics.AddAttributeError(path.Root("a").AtListIndex(1).AtMapKey("b").AtSetValue(types.StringValue("c")).AtName("d"), "Deep", "")
	resp.RequiresReplace = path.Paths{path.Root("name"), path.Root("cluster"), path.Root("name")}
}

// BenchmarkGroup makes the calls that one plan makes for a new group. Compare the two results of one run.
func BenchmarkGroup(b *testing.B) {
	p := newPair(b, realProvider)
	config := fromJSON(p.schemas[groupType].ValueType(), samples[groupType][0])
	change := p.change(groupType, tftypes.NewValue(config.Type(), nil), config)
	validation := &tfprotov6.ValidateResourceConfigRequest{TypeName: groupType, Config: change.Config}
	for name, server := range map[string]tfprotov6.ProviderServer{"direct": p.direct, "framework": p.framework} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(server.ValidateResourceConfig(b.Context(), validation))
				must(server.ValidateResourceConfig(b.Context(), validation))
				must(server.PlanResourceChange(b.Context(), change))
			}
		})
	}
}
