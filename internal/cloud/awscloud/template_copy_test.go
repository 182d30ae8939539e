package awscloud

import (
	"reflect"
	"slices"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// fill gives every exported leaf of a value something other than zero.
func fill(value reflect.Value) {
	switch value.Kind() { //nolint:exhaustive // the SDK's types hold no other kinds; one would stay zero and fail the test
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() {
				fill(member)
			}
		}
	case reflect.String:
		value.SetString("text")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int32, reflect.Int64:
		value.SetInt(7)
	case reflect.Float64:
		value.SetFloat(1.5)
	}
}

// dropped lists the leaves of from that did not reach to.
func dropped(path string, from, to reflect.Value) []string {
	if !to.IsValid() || to.Kind() != from.Kind() {
		return []string{path}
	}
	switch from.Kind() {
	case reflect.Pointer:
		return dropped(path, from.Elem(), to.Elem())
	case reflect.Slice:
		if to.Len() == 0 {
			return []string{path}
		}
		return dropped(path, from.Index(0), to.Index(0))
	case reflect.Struct:
		var paths []string
		for field, member := range from.Fields() {
			if field.IsExported() {
				paths = append(paths, dropped(path+"."+field.Name, member, to.FieldByName(field.Name))...)
			}
		}
		return paths
	default:
		if from.IsZero() || !from.Convert(to.Type()).Equal(to) {
			return []string{path}
		}
		return nil
	}
}

// An SDK upgrade that adds a field which the copy would lose fails here.
func TestCopyKeepsEveryField(t *testing.T) {
	var base ec2types.ResponseLaunchTemplateData
	fill(reflect.ValueOf(&base).Elem())

	copied, err := copyData(&base, pcs.TemplateCopy{})
	if err != nil {
		t.Fatal(err)
	}
	got := dropped("", reflect.ValueOf(&base), reflect.ValueOf(copied))
	slices.Sort(got)
	want := []string{
		// The block's own fields.
		".CapacityReservationSpecification",
		".InstanceMarketOptions",
		// EC2 reports these, and no request can set them.
		".MetadataOptions.State",
		".NetworkInterfaces.Ipv6Addresses.IsPrimaryIpv6",
		".Operator.HiddenByDefault",
		".Operator.Managed",
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("fields that the copy drops (-want +got):\n%s", diff)
	}
}

func TestCopySetsTheBlockFields(t *testing.T) {
	copied, err := copyData(&ec2types.ResponseLaunchTemplateData{InstanceType: "c7i.large"}, pcs.TemplateCopy{ReservationID: "cr-1", InstanceType: "p5.48xlarge"})
	if err != nil {
		t.Fatal(err)
	}
	got := []string{
		string(copied.InstanceType), string(copied.InstanceMarketOptions.MarketType),
		*copied.CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId,
	}
	if diff := cmp.Diff([]string{"p5.48xlarge", "capacity-block", "cr-1"}, got); diff != "" {
		t.Error(diff)
	}
}
