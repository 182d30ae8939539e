package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func awsSchema() schema.Attribute {
	text := func(description string, validators ...validator.String) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
	}
	return schema.SingleNestedAttribute{
		MarkdownDescription: "How to reach AWS. Credentials come from the AWS SDK's default chain, on first use.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"region":  text("Default: `AWS_REGION`, then the profile's region."),
			"profile": text("A profile in the shared configuration files. Default: `AWS_PROFILE`."),
			"max_retries": schema.Int32Attribute{
				MarkdownDescription: "How often a throttled or failed call is repeated. Default: `AWS_MAX_ATTEMPTS` less one, else 9.",
				Optional:            true,
				Validators:          []validator.Int32{int32validator.Between(0, 100)},
			},
			"default_tags": schema.MapAttribute{
				MarkdownDescription: "Tags for every cluster, node group and queue. A resource's own `tags` win.",
				ElementType:         types.StringType,
				Optional:            true,
			},
			"assume_role": schema.SingleNestedAttribute{
				MarkdownDescription: "A role to assume with the credentials found.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"role_arn":     schema.StringAttribute{MarkdownDescription: "The role's ARN.", Required: true},
					"session_name": text("The name under which the calls appear in CloudTrail."),
					"external_id":  text("The external id that the role's trust policy asks for."),
					"duration":     text("How long the credentials last before they are renewed, such as `1h`."),
				},
			},
			"endpoints": schema.SingleNestedAttribute{
				MarkdownDescription: "URLs in place of AWS's own. Default: `AWS_ENDPOINT_URL_<SERVICE>`, then `AWS_ENDPOINT_URL`.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"pcs": text("The URL of PCS."),
					"ec2": text("The URL of EC2."),
					"iam": text("The URL of IAM."),
					"sts": text("The URL of STS."),
				},
			},
		},
	}
}
