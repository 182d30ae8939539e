package pcsres

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
)

// These read values that may be unknown at any depth, which Go structs and slices cannot hold.

// text is a string's value: empty if null, and fact.Pending if unknown.
func text(value types.String) string {
	if value.IsUnknown() {
		return fact.Pending
	}
	return value.ValueString()
}

// count is a number's value: zero if null, and fact.PendingCount if unknown.
func count(value types.Int64) int {
	if value.IsUnknown() {
		return fact.PendingCount
	}
	return int(value.ValueInt64())
}

// version is zero unless the value is a known version. Validators refuse any other text.
func version(value types.String) slurm.Version {
	parsed, _ := slurm.ParseVersion(value.ValueString())
	return parsed
}

// texts lists a collection's strings. An unknown collection is one fact.Pending.
func texts(collection base.Collection) []string {
	if collection.IsUnknown() {
		return []string{fact.Pending}
	}
	var list []string
	for _, element := range collection.Elements() {
		if value, ok := element.(types.String); ok && !value.IsNull() {
			list = append(list, text(value))
		}
	}
	return list
}

// member is one attribute of an object. It is T's zero value, null, if the object is null or unknown.
func member[T attr.Value](object types.Object, name string) T {
	value, _ := object.Attributes()[name].(T)
	return value
}

func memberText(object types.Object, name string) string {
	if object.IsUnknown() {
		return fact.Pending
	}
	return text(member[types.String](object, name))
}

// settingsOf leaves out null values, so that a setting can be conditional.
func settingsOf(value types.Map) slurm.Settings {
	if value.IsUnknown() {
		return slurm.UnknownSettings()
	}
	settings := slurm.Settings{}
	for name, element := range value.Elements() {
		if setting, ok := element.(types.String); ok && !setting.IsNull() {
			settings[name] = text(setting)
		}
	}
	return settings
}

func objectOf(objectType types.ObjectType, members map[string]attr.Value) types.Object {
	return types.ObjectValueMust(objectType.AttrTypes, members)
}

func listOf[T any](elementType attr.Type, items []T, convert func(T) attr.Value) types.List {
	elements := make([]attr.Value, len(items))
	for i, item := range items {
		elements[i] = convert(item)
	}
	return types.ListValueMust(elementType, elements)
}

func number(n int) types.Int64 { return types.Int64Value(int64(n)) }
