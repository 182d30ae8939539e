package awscloud

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// ensureCopy returns a version of the group's copy that matches wanted, making the template or the version if need be.
func (c *Client) ensureCopy(ctx context.Context, groupID string, wanted pcs.TemplateCopy) (pcs.TemplateRef, error) {
	versions, err := c.fetchCopy(ctx, groupID)
	if err != nil {
		return pcs.TemplateRef{}, err
	}
	if i := slices.IndexFunc(versions, func(version pcs.Template) bool { return version.AsCopy(groupID) == wanted }); i >= 0 {
		return versions[i].Ref, nil
	}
	base, err := c.fetchTemplateVersion(ctx, wanted.Base)
	if err != nil {
		return pcs.TemplateRef{}, err
	}
	data, err := copyData(base.LaunchTemplateData, wanted)
	if err != nil {
		return pcs.TemplateRef{}, err
	}
	if len(versions) == 0 {
		return c.createCopy(ctx, groupID, wanted, data)
	}
	// With no source version, the new one holds exactly what is sent.
	out, err := c.ec2.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &versions[0].Ref.ID, VersionDescription: aws.String(wanted.Description()), LaunchTemplateData: data,
	})
	if err != nil {
		return pcs.TemplateRef{}, explain(err)
	}
	if out.LaunchTemplateVersion == nil {
		return pcs.TemplateRef{}, errEmptyReply
	}
	return templateFromAPI(*out.LaunchTemplateVersion).Ref, nil
}

func (c *Client) createCopy(ctx context.Context, groupID string, wanted pcs.TemplateCopy, data *ec2types.RequestLaunchTemplateData) (pcs.TemplateRef, error) {
	tags, err := c.copyTags(ctx, wanted.Base.ID)
	if err != nil {
		return pcs.TemplateRef{}, err
	}
	out, err := c.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: aws.String(pcs.CopyName(groupID)), VersionDescription: aws.String(wanted.Description()),
		LaunchTemplateData: data, TagSpecifications: tags,
	})
	if err != nil {
		return pcs.TemplateRef{}, explain(err)
	}
	if out.LaunchTemplate == nil {
		return pcs.TemplateRef{}, errEmptyReply
	}
	return pcs.TemplateRef{
		ID: aws.ToString(out.LaunchTemplate.LaunchTemplateId), Version: strconv.FormatInt(aws.ToInt64(out.LaunchTemplate.LatestVersionNumber), 10),
	}, nil
}

// copyTags gives the copy its base's own tags, which IAM conditions and cost reports may rely on.
func (c *Client) copyTags(ctx context.Context, baseID string) ([]ec2types.TagSpecification, error) {
	out, err := c.ec2.DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{baseID}})
	if err != nil {
		return nil, explain(err)
	}
	merged := pcs.Tags{}
	maps.Copy(merged, c.defaultTags)
	for _, base := range out.LaunchTemplates {
		maps.Copy(merged, tagsFromEC2(base.Tags))
	}
	var tags []ec2types.Tag
	for _, key := range slices.Sorted(maps.Keys(merged.Users())) {
		tags = append(tags, ec2types.Tag{Key: &key, Value: aws.String(merged[key])})
	}
	if len(tags) == 0 {
		return nil, nil
	}
	return []ec2types.TagSpecification{{ResourceType: ec2types.ResourceTypeLaunchTemplate, Tags: tags}}, nil
}

// copyData turns a version's data into a request for the same, but for the block's fields.
// The SDK's response and request types differ only in their Go names, so the data
// goes through JSON; a test holds that every field of the one has a place in the other.
func copyData(base *ec2types.ResponseLaunchTemplateData, wanted pcs.TemplateCopy) (*ec2types.RequestLaunchTemplateData, error) {
	var data ec2types.RequestLaunchTemplateData
	encoded, err := json.Marshal(base)
	if err == nil {
		err = json.Unmarshal(encoded, &data)
	}
	if err != nil {
		return nil, fmt.Errorf("copying launch template %s: %w", wanted.Base, err)
	}
	data.InstanceMarketOptions, data.CapacityReservationSpecification = nil, nil
	if wanted.ReservationID != "" {
		// EC2 takes an instance type or requirements, not both. PCS uses neither, but for a block's type.
		data.InstanceType, data.InstanceRequirements = ec2types.InstanceType(wanted.InstanceType), nil
		data.InstanceMarketOptions = &ec2types.LaunchTemplateInstanceMarketOptionsRequest{MarketType: pcs.MarketCapacityBlock}
		data.CapacityReservationSpecification = &ec2types.LaunchTemplateCapacityReservationSpecificationRequest{
			CapacityReservationTarget: &ec2types.CapacityReservationTarget{CapacityReservationId: &wanted.ReservationID},
		}
	}
	return &data, nil
}

// fetchCopy lists the versions of a group's copy, newest first. There are none if it has no copy.
func (c *Client) fetchCopy(ctx context.Context, groupID string) ([]pcs.Template, error) {
	var found []ec2types.LaunchTemplateVersion
	pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(c.ec2, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: aws.String(pcs.CopyName(groupID))})
	err := eachPage(ctx, pages, func(page *ec2.DescribeLaunchTemplateVersionsOutput) {
		found = append(found, page.LaunchTemplateVersions...)
	})
	switch {
	case missingPart(err) != "":
		return nil, nil
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, errEmptyReply
	}
	slices.SortFunc(found, func(a, b ec2types.LaunchTemplateVersion) int {
		return int(aws.ToInt64(b.VersionNumber) - aws.ToInt64(a.VersionNumber))
	})
	versions := make([]pcs.Template, len(found))
	for i, version := range found {
		versions[i] = templateFromAPI(version)
	}
	return versions, nil
}

// recordedBase is the template that the group's copy was last made from, if any.
func (c *Client) recordedBase(ctx context.Context, groupID string) (pcs.TemplateRef, error) {
	versions, err := c.fetchCopy(ctx, groupID)
	for _, version := range versions {
		if found := version.AsCopy(groupID); found.Exists() {
			return found.Base, nil
		}
	}
	return pcs.TemplateRef{}, err
}

// deleteCopy deletes a group's copy, if it has one.
func (c *Client) deleteCopy(ctx context.Context, groupID string) error {
	// Looking first spares those who never had a copy the permission to delete one.
	versions, err := c.fetchCopy(ctx, groupID)
	if err == nil && len(versions) > 0 {
		_, err = c.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &versions[0].Ref.ID})
	}
	if err != nil && missingPart(err) == "" {
		return fmt.Errorf("deleting launch template %s: %w", pcs.CopyName(groupID), explain(err))
	}
	return nil
}

func tagsFromEC2(list []ec2types.Tag) map[string]string {
	tags := make(map[string]string, len(list))
	for _, tag := range list {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags
}
