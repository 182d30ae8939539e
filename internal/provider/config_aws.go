package provider

import (
	"context"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int32validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/pcsres"
)

type awsModel struct {
	Region      string      `tfsdk:"region"`
	Profile     string      `tfsdk:"profile"`
	MaxRetries  types.Int32 `tfsdk:"max_retries"`
	DefaultTags types.Map   `tfsdk:"default_tags"`
	AssumeRole  struct {
		RoleARN     string `tfsdk:"role_arn"`
		SessionName string `tfsdk:"session_name"`
		ExternalID  string `tfsdk:"external_id"`
		Duration    string `tfsdk:"duration"`
	} `tfsdk:"assume_role"`
	Endpoints struct {
		PCS string `tfsdk:"pcs"`
		EC2 string `tfsdk:"ec2"`
		IAM string `tfsdk:"iam"`
		STS string `tfsdk:"sts"`
	} `tfsdk:"endpoints"`
}

func awsSchema() schema.Attribute {
	text := func(description string, validators ...validator.String) schema.Attribute {
		return schema.StringAttribute{MarkdownDescription: description, Optional: true, Validators: validators}
	}
	isURL := stringvalidator.RegexMatches(regexp.MustCompile(`^https?://[^/\s]\S*$`), "must be an http:// or https:// URL")
	isRole := stringvalidator.RegexMatches(regexp.MustCompile(`^arn:aws[a-z-]*:iam::\d{12}:role/\S+$`), "must be a role's ARN")
	return schema.SingleNestedAttribute{
		MarkdownDescription: "How to reach AWS. Credentials come from the AWS SDK's default chain, on first use.",
		Optional:            true,
		Attributes: map[string]schema.Attribute{
			"region":  text("Default: `AWS_REGION`, then the profile's region."),
			"profile": text("A profile in the shared configuration files. Default: `AWS_PROFILE`."),
			"max_retries": schema.Int32Attribute{
				MarkdownDescription: "How often a throttled or failed call is repeated. Default: `AWS_MAX_ATTEMPTS` less one, else 7.",
				Optional:            true,
				Validators:          []validator.Int32{int32validator.Between(0, 100)},
			},
			"default_tags": schema.MapAttribute{
				MarkdownDescription: "Tags for every cluster, node group, queue and copy of a launch template. A resource's own `tags` win.",
				ElementType:         types.StringType,
				Optional:            true,
				Validators:          pcsres.TagValidators(),
			},
			"assume_role": schema.SingleNestedAttribute{
				MarkdownDescription: "A role to assume with the credentials found.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"role_arn":     schema.StringAttribute{MarkdownDescription: "The role's ARN.", Required: true, Validators: []validator.String{isRole}},
					"session_name": text("The name under which the calls appear in CloudTrail."),
					"external_id":  text("The external id that the role's trust policy asks for."),
					"duration":     text("How long the credentials last before they are renewed, such as `1h`."),
				},
			},
			"endpoints": schema.SingleNestedAttribute{
				MarkdownDescription: "URLs in place of AWS's own. Default: `AWS_ENDPOINT_URL_<SERVICE>`, then `AWS_ENDPOINT_URL`.",
				Optional:            true,
				Attributes: map[string]schema.Attribute{
					"pcs": text("The URL of PCS.", isURL),
					"ec2": text("The URL of EC2.", isURL),
					"iam": text("The URL of IAM.", isURL),
					"sts": text("The URL of STS.", isURL),
				},
			},
		},
	}
}

// configureAWS makes no call: the client is built on first use.
func configureAWS(ctx context.Context, value types.Object, version string, runtime *base.Runtime) diag.Diagnostics {
	runtime.PCS = &inspect.Inspector{Offline: runtime.Offline, Hardware: runtime.Hardware, HardwareUnknown: runtime.HardwareUnknown}
	if !fullyKnown(ctx, value) {
		return nil
	}
	var model awsModel
	var diags diag.Diagnostics
	if !value.IsNull() {
		diags = value.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true})
	}
	role := model.AssumeRole
	config := awscloud.Config{
		Region: model.Region, Profile: model.Profile, Endpoints: awscloud.Endpoints(model.Endpoints), AppID: "terraform-provider-hpc-" + version,
		AssumeRole: awscloud.AssumeRole{RoleARN: role.RoleARN, SessionName: role.SessionName, ExternalID: role.ExternalID},
	}
	config.DefaultTags, _ = base.StringMap(model.DefaultTags)
	if !model.MaxRetries.IsNull() {
		config.MaxRetries = new(int(model.MaxRetries.ValueInt32()))
	}
	if role.Duration != "" {
		duration, err := time.ParseDuration(role.Duration)
		if config.AssumeRole.Duration = duration; err != nil || duration < 15*time.Minute || duration > 12*time.Hour {
			diags.AddAttributeError(path.Root("aws").AtName("assume_role").AtName("duration"), "Invalid duration "+role.Duration, `STS takes from "15m" to "12h".`)
		}
	}
	runtime.PCS.AWS = &awscloud.Connector{Config: config}
	return diags
}
