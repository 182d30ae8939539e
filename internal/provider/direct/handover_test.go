package direct_test

import (
	"context"
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework-validators/boolvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/objectvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/direct"
)

// reshaped is a resource with an edit to its schema.
type reshaped struct {
	echo
	edit func(*schema.Schema)
}

func (r reshaped) Schema(ctx context.Context, req resource.SchemaRequest, resp *resource.SchemaResponse) {
	r.echo.Schema(ctx, req, resp)
	resp.Schema.Attributes = maps.Clone(resp.Schema.Attributes)
	r.edit(&resp.Schema)
}

// ValidateConfig does nothing, since the resource's model no longer fits.
func (reshaped) ValidateConfig(context.Context, resource.ValidateConfigRequest, *resource.ValidateConfigResponse) {
}

type customText struct{ basetypes.StringType }

func (customText) Equal(other attr.Type) bool { return other == customText{} }

type withConfigValidators struct{ echo }

func (withConfigValidators) ConfigValidators(context.Context) []resource.ConfigValidator { return nil }

func TestWhatIsNotSupportedGoesToTheFramework(t *testing.T) {
	t.Parallel()
	type wrapper = func(direct.Resource) resource.Resource
	edited := func(edit func(*schema.Schema)) wrapper {
		return func(r direct.Resource) resource.Resource { return reshaped{echo{r}, edit} }
	}
	with := func(extra schema.Attribute) wrapper {
		return edited(func(s *schema.Schema) { s.Attributes["extra"] = extra })
	}
	modified := schema.StringAttribute{Optional: true, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}}
	needsID := []validator.Object{objectvalidator.AlsoRequires(path.MatchRoot("id"))}

	for name, wrap := range map[string]wrapper{
		"a plan modifier":        with(modified),
		"a nested plan modifier": with(schema.SingleNestedAttribute{Optional: true, Attributes: map[string]schema.Attribute{"inner": modified}}),
		"another kind":           with(schema.Float64Attribute{Optional: true}),
		"a bool's default":       with(schema.BoolAttribute{Optional: true, Computed: true, Default: booldefault.StaticBool(true)}),
		"a bool's validator":     with(schema.BoolAttribute{Optional: true, Validators: []validator.Bool{boolvalidator.Equals(true)}}),
		"an object's validator":  with(schema.SingleNestedAttribute{Optional: true, Validators: needsID}),
		"an element's validator": with(schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{Validators: needsID}}),
		"a custom type":          with(schema.ListAttribute{Optional: true, ElementType: customText{}}),
		"write-only":             with(schema.StringAttribute{Optional: true, WriteOnly: true}),
		"a deprecated attribute": with(schema.StringAttribute{Optional: true, DeprecationMessage: "Remove it."}),
		"a deprecated type":      edited(func(s *schema.Schema) { s.DeprecationMessage = "Remove it." }),
		"a block":                edited(func(s *schema.Schema) { s.Blocks = map[string]schema.Block{"extra": schema.SingleNestedBlock{}} }),
		"config validators":      func(r direct.Resource) resource.Resource { return withConfigValidators{echo{r}} },
		"not asking":             func(r direct.Resource) resource.Resource { return struct{ resource.Resource }{r} },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, func() direct.Provider { return altered(wrap) })
			config := fromJSON(p.schemas[groupType].ValueType(), samples[groupType][0])
			if p.validate(groupType, config); !p.handedOver {
				t.Error("validated directly")
			}
			if p.plan(p.change(groupType, tftypes.NewValue(config.Type(), nil), config)); !p.handedOver {
				t.Error("planned directly")
			}
		})
	}
}

func TestAnUnreadableRequestGoesToTheFramework(t *testing.T) {
	t.Parallel()
	type request = tfprotov6.PlanResourceChangeRequest
	misfit := encode(tftypes.NewValue(tftypes.String, "no object"))
	for name, spoil := range map[string]func(*request){
		"unknown type":              func(r *request) { r.TypeName = "hpc_nothing" },
		"configuration":             func(r *request) { r.Config = misfit },
		"prior state":               func(r *request) { r.PriorState = misfit },
		"no prior state":            func(r *request) { r.PriorState = nil },
		"proposal":                  func(r *request) { r.ProposedNewState = misfit },
		"private state":             func(r *request) { r.PriorPrivate = []byte("not JSON") },
		"an entry of private state": func(r *request) { r.PriorPrivate = []byte(`{"other":"bm90IEpTT04="}`) },
		"the older SDK's private":   func(r *request) { r.PriorPrivate = []byte(`{"schema_version":"1"}`) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, realProvider)
			config := fromJSON(p.schemas[groupType].ValueType(), samples[groupType][0])
			req := p.change(groupType, tftypes.NewValue(config.Type(), nil), config)
			spoil(req)
			if p.plan(req); !p.handedOver {
				t.Error("planned directly")
			}
		})
	}
}

// The real resources catch these faults in other ways too, or cannot have them.
func TestFaultsThatOnlyTheSchemaShowsGoToTheFramework(t *testing.T) {
	t.Parallel()
	bare := func(s *schema.Schema) {
		s.Attributes = map[string]schema.Attribute{
			"size": schema.Int64Attribute{Optional: true},
			"name": schema.StringAttribute{Optional: true, Validators: []validator.String{stringvalidator.AtLeastOneOf(path.MatchRoot("size"))}},
			"items": schema.ListNestedAttribute{Optional: true, NestedObject: schema.NestedAttributeObject{
				Attributes: map[string]schema.Attribute{"key": schema.StringAttribute{Required: true}},
			}},
		}
	}
	p := newPair(t, func() direct.Provider {
		return altered(func(r direct.Resource) resource.Resource { return reshaped{echo{r}, bare} })
	})
	for config, want := range map[string]bool{
		`{"size": 1, "items": [{"key": "a"}]}`: true,
		`{"name": "a", "size": 1.5}`:           false,
		`{}`:                                   false,
		`{"size": 1, "items": [null]}`:         false,
	} {
		if got := p.validate(groupType, fromJSON(p.schemas[groupType].ValueType(), config)); got != want || p.handedOver == want {
			t.Errorf("%s is faultless: %t; handed to the framework: %t", config, got, p.handedOver)
		}
	}
}
