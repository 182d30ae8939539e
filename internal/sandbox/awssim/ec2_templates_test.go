package awssim_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
)

// fill gives every field, at any depth, a value of its own.
func fill(v reflect.Value, serial *int64) {
	*serial++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(*serial, 0).UTC()))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), serial)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, serial)
			}
		}
	case v.Kind() == reflect.Slice:
		const length = 11 // so that item 10 must sort after item 2
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fill(v.Index(i), serial)
		}
	case v.Kind() == reflect.String:
		v.SetString("<&> " + time.Duration(*serial).String())
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(*serial)
	default:
		v.SetFloat(float64(*serial) + 0.5)
	}
}

// requireEcho compares a request's value with the reply's, whose types differ in name only.
func requireEcho(t *testing.T, path string, sent, got reflect.Value) {
	t.Helper()
	sent, got = reflect.Indirect(sent), reflect.Indirect(got)
	switch {
	case !got.IsValid():
		t.Errorf("%s did not come back", path)
	case sent.Kind() == reflect.Struct && sent.Type() != reflect.TypeFor[time.Time]():
		for field, value := range sent.Fields() {
			if field.IsExported() {
				requireEcho(t, path+"."+field.Name, value, got.FieldByName(field.Name))
			}
		}
	case sent.Kind() == reflect.Slice && got.Len() == sent.Len():
		for i := range sent.Len() {
			requireEcho(t, path, sent.Index(i), got.Index(i))
		}
	case sent.Kind() == reflect.Slice || !sent.Equal(got.Convert(sent.Type())):
		t.Errorf("%s came back as %v, want %v", path, got, sent)
	}
}

func TestTemplateKeepsEveryField(t *testing.T) {
	r := newRig(t)
	var data types.RequestLaunchTemplateData
	fill(reflect.ValueOf(&data).Elem(), new(int64))
	data.UserData = new(awssim.UserData("text"))
	must(r.ec2.CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("full"), LaunchTemplateData: &data}))
	out := must(r.ec2.DescribeLaunchTemplateVersions(t.Context(), &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: new("full")}))
	requireEcho(t, "data", reflect.ValueOf(data), reflect.ValueOf(out.LaunchTemplateVersions[0].LaunchTemplateData))
}

func TestTemplateVersions(t *testing.T) {
	r, ctx, id := newRig(t), t.Context(), new(awssim.EFATemplate)
	in := &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: id, SourceVersion: new("$Default"), ClientToken: new("token"),
		LaunchTemplateData: &types.RequestLaunchTemplateData{KeyName: new("other")},
	}
	must(r.ec2.CreateLaunchTemplateVersion(ctx, in))
	v := must(r.ec2.CreateLaunchTemplateVersion(ctx, in)).LaunchTemplateVersion
	equal(t, "version after a repeat", *v.VersionNumber, 2)
	equal(t, "key", *v.LaunchTemplateData.KeyName, "other")
	equal(t, "inherited cards", len(v.LaunchTemplateData.NetworkInterfaces), 4)
	equal(t, "snapshot", v.LaunchTemplateData.BlockDeviceMappings[1].Ebs.SnapshotId, nil)

	in.SourceVersion = nil
	r.expect("IdempotentParameterMismatch", errorOf(r.ec2.CreateLaunchTemplateVersion(ctx, in)))
	in.ClientToken = nil
	equal(t, "cards without a source", len(must(r.ec2.CreateLaunchTemplateVersion(ctx, in)).LaunchTemplateVersion.LaunchTemplateData.NetworkInterfaces), 0)

	must(r.ec2.ModifyLaunchTemplate(ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateId: id, DefaultVersion: new("2")}))
	deleted := must(r.ec2.DeleteLaunchTemplateVersions(ctx, &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateId: id, Versions: []string{"2", "3"}}))
	equal(t, "version that stays", *deleted.UnsuccessfullyDeletedLaunchTemplateVersions[0].VersionNumber, 2)
	describe := func(version string) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
		return r.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: id, Versions: []string{version}})
	}
	equal(t, "latest", *must(describe("$Latest")).LaunchTemplateVersions[0].VersionNumber, 2)
	r.expect("InvalidLaunchTemplateId.VersionNotFound", errorOf(describe("3")))
	must(r.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: id}))
	r.expect("InvalidLaunchTemplateId.NotFound", errorOf(describe("1")))
}

func TestTemplateTagsAndFilters(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	in := &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("copy-1"), LaunchTemplateData: &types.RequestLaunchTemplateData{KeyName: new("k")},
		TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeLaunchTemplate, Tags: []types.Tag{{Key: new("owner"), Value: new("a.b")}}}},
	}
	ids := []string{*must(r.ec2.CreateLaunchTemplate(ctx, in)).LaunchTemplate.LaunchTemplateId}
	in.ClientToken = nil
	r.expect("InvalidLaunchTemplateName.AlreadyExistsException", errorOf(r.ec2.CreateLaunchTemplate(ctx, in)))

	count := func(name, value string) int {
		return len(must(r.ec2.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{Filters: filter(name, value)})).LaunchTemplates)
	}
	equal(t, "by wildcard", count("launch-template-name", "copy-*"), 1)
	equal(t, "by escaped wildcard", count("launch-template-name", `copy-\*`), 0)
	equal(t, "by tag", count("tag:owner", "a.b"), 1)
	equal(t, "by another tag", count("tag:owner", "..."), 0)

	must(r.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: ids, Tags: []types.Tag{{Key: new("team"), Value: new("")}}}))
	must(r.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: ids, Tags: []types.Tag{{Key: new("owner")}}}))
	tags := must(r.ec2.DescribeTags(ctx, &ec2.DescribeTagsInput{Filters: filter("resource-id", ids[0])})).Tags
	if len(tags) != 1 || *tags[0].Key != "team" {
		t.Errorf("tags = %v", tags)
	}
}
