package pcsres

import (
	"context"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// codec converts between a raw object and a model whose fields are all attr.Values.
// It does what the framework's Get and Set do, but looks at the model's type once
// and not on each call.
type codec struct {
	objectType tftypes.Type
	fields     map[string]codecField
}

type codecField struct {
	index    []int
	attrType attr.Type
	// The nulls are kept because making one of a nested type builds the whole type.
	null    attr.Value
	rawNull tftypes.Value
}

var codecs sync.Map

func (r *pcsResource[M, P]) codec(ctx context.Context) codec {
	stored, _ := codecs.Load(r.name)
	if known, ok := stored.(codec); ok {
		return known
	}
	schema := r.schema()
	built := codec{objectType: schema.Type().TerraformType(ctx), fields: map[string]codecField{}}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[M]()) {
		if name, tagged := field.Tag.Lookup("tfsdk"); tagged {
			attrType := schema.Attributes[name].GetType()
			rawNull := tftypes.NewValue(attrType.TerraformType(ctx), nil)
			// Every type has a null.
			null, _ := attrType.ValueFromTerraform(ctx, rawNull)
			built.fields[name] = codecField{index: field.Index, attrType: attrType, null: null, rawNull: rawNull}
		}
	}
	codecs.Store(r.name, built)
	return built
}

func (r *pcsResource[M, P]) decode(ctx context.Context, object tftypes.Value, diags *diag.Diagnostics) P {
	return r.fill(ctx, base.Members(object), diags)
}

// fill makes a model from an object's attributes. Those that are absent become null.
func (r *pcsResource[M, P]) fill(ctx context.Context, attributes map[string]tftypes.Value, diags *diag.Diagnostics) P {
	m := new(M)
	for name, field := range r.codec(ctx).fields {
		value := field.null
		if raw := attributes[name]; !raw.IsNull() {
			var err error
			if value, err = field.attrType.ValueFromTerraform(ctx, raw); err != nil {
				diags.AddError("Cannot decode "+name, err.Error())
				continue
			}
		}
		reflect.ValueOf(m).Elem().FieldByIndex(field.index).Set(reflect.ValueOf(value))
	}
	return m
}

func (r *pcsResource[M, P]) encode(ctx context.Context, m *M, diags *diag.Diagnostics) tftypes.Value {
	known := r.codec(ctx)
	attributes := make(map[string]tftypes.Value, len(known.fields))
	for name, field := range known.fields {
		value, _ := reflect.TypeAssert[attr.Value](reflect.ValueOf(m).Elem().FieldByIndex(field.index))
		if value.IsNull() {
			attributes[name] = field.rawNull
			continue
		}
		raw, err := value.ToTerraformValue(ctx)
		if err != nil {
			diags.AddError("Cannot encode "+name, err.Error())
			return tftypes.NewValue(known.objectType, nil)
		}
		attributes[name] = raw
	}
	return tftypes.NewValue(known.objectType, attributes)
}
