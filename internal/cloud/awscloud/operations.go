package awscloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// The provider holds the operations that it uses, and not EC2's and IAM's
// clients. In a program with templates, the linker keeps every method of a type
// that can reach an interface. These two have over 1,000, which would add
// 20 MB to the binary that the CLI hashes before each command.

type ec2Call[In, Out any] = func(context.Context, *In, ...func(*ec2.Options)) (*Out, error)

type ec2Operations struct {
	CreateLaunchTemplate        ec2Call[ec2.CreateLaunchTemplateInput, ec2.CreateLaunchTemplateOutput]
	CreateLaunchTemplateVersion ec2Call[ec2.CreateLaunchTemplateVersionInput, ec2.CreateLaunchTemplateVersionOutput]
	DeleteLaunchTemplate        ec2Call[ec2.DeleteLaunchTemplateInput, ec2.DeleteLaunchTemplateOutput]
	DescribeInstanceTypes       ec2Call[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput]
	DescribeLaunchTemplates     ec2Call[ec2.DescribeLaunchTemplatesInput, ec2.DescribeLaunchTemplatesOutput]

	// Paginators take an interface, so these are also methods.
	instances    ec2Call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	offerings    ec2Call[ec2.DescribeInstanceTypeOfferingsInput, ec2.DescribeInstanceTypeOfferingsOutput]
	reservations ec2Call[ec2.DescribeCapacityReservationsInput, ec2.DescribeCapacityReservationsOutput]
	subnets      ec2Call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	versions     ec2Call[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput]
}

func newEC2Operations(client *ec2.Client) ec2Operations {
	return ec2Operations{
		CreateLaunchTemplate:        client.CreateLaunchTemplate,
		CreateLaunchTemplateVersion: client.CreateLaunchTemplateVersion,
		DeleteLaunchTemplate:        client.DeleteLaunchTemplate,
		DescribeInstanceTypes:       client.DescribeInstanceTypes,
		DescribeLaunchTemplates:     client.DescribeLaunchTemplates,
		instances:                   client.DescribeInstances,
		offerings:                   client.DescribeInstanceTypeOfferings,
		reservations:                client.DescribeCapacityReservations,
		subnets:                     client.DescribeSubnets,
		versions:                    client.DescribeLaunchTemplateVersions,
	}
}

func (o ec2Operations) DescribeInstances(ctx context.Context, in *ec2.DescribeInstancesInput, options ...func(*ec2.Options)) (*ec2.DescribeInstancesOutput, error) {
	return o.instances(ctx, in, options...)
}

func (o ec2Operations) DescribeInstanceTypeOfferings(ctx context.Context, in *ec2.DescribeInstanceTypeOfferingsInput, options ...func(*ec2.Options)) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
	return o.offerings(ctx, in, options...)
}

func (o ec2Operations) DescribeCapacityReservations(ctx context.Context, in *ec2.DescribeCapacityReservationsInput, options ...func(*ec2.Options)) (*ec2.DescribeCapacityReservationsOutput, error) {
	return o.reservations(ctx, in, options...)
}

func (o ec2Operations) DescribeSubnets(ctx context.Context, in *ec2.DescribeSubnetsInput, options ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	return o.subnets(ctx, in, options...)
}

func (o ec2Operations) DescribeLaunchTemplateVersions(ctx context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, options ...func(*ec2.Options)) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return o.versions(ctx, in, options...)
}

type iamOperations struct {
	GetInstanceProfile func(context.Context, *iam.GetInstanceProfileInput, ...func(*iam.Options)) (*iam.GetInstanceProfileOutput, error)
}

func newIAMOperations(client *iam.Client) iamOperations {
	return iamOperations{GetInstanceProfile: client.GetInstanceProfile}
}
