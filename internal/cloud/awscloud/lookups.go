package awscloud

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/poll"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// Subnets reads subnets in the order given. One that does not exist comes back Missing.
func (c *Client) Subnets(ctx context.Context, ids []string) ([]pcs.Subnet, error) {
	return c.subnets.Get(ctx, strings.Join(ids, " "), func(ctx context.Context) ([]pcs.Subnet, error) {
		subnets := make([]pcs.Subnet, len(ids))
		err := poll.Retry(ctx, c.newObjectLag(), func() error { return c.fillSubnets(ctx, ids, subnets) }, isNotFound)
		if err != nil && !isNotFound(err) {
			return nil, err
		}
		return subnets, nil
	})
}

func (c *Client) fillSubnets(ctx context.Context, ids []string, subnets []pcs.Subnet) error {
	found := map[string]pcs.Subnet{}
	// A filter, unlike a list of ids, answers for the rest when one is missing.
	pages := ec2.NewDescribeSubnetsPaginator(c.ec2, &ec2.DescribeSubnetsInput{Filters: []ec2types.Filter{filter("subnet-id", ids...)}})
	err := eachPage(ctx, pages, func(page *ec2.DescribeSubnetsOutput) {
		for _, in := range page.Subnets {
			found[aws.ToString(in.SubnetId)] = pcs.Subnet{
				VPC: aws.ToString(in.VpcId), Zone: aws.ToString(in.AvailabilityZone), ZoneID: aws.ToString(in.AvailabilityZoneId),
				PublicIPs: aws.ToBool(in.MapPublicIpOnLaunch),
			}
		}
	})
	for i, id := range ids {
		subnet, exists := found[id]
		subnet.ID, subnet.Missing = id, !exists
		subnets[i] = subnet
		if err == nil && !exists {
			err = notFound(id)
		}
	}
	return err
}

// Zones lists the zones of the region that sell an instance type.
func (c *Client) Zones(ctx context.Context, instanceType string) ([]string, error) {
	return c.zones.Get(ctx, instanceType, func(ctx context.Context) ([]string, error) {
		var zones []string
		pages := ec2.NewDescribeInstanceTypeOfferingsPaginator(c.ec2, &ec2.DescribeInstanceTypeOfferingsInput{
			LocationType: ec2types.LocationTypeAvailabilityZone,
			Filters:      []ec2types.Filter{filter("instance-type", instanceType)},
		})
		err := eachPage(ctx, pages, func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
			for _, offering := range page.InstanceTypeOfferings {
				zones = append(zones, aws.ToString(offering.Location))
			}
		})
		slices.Sort(zones)
		return zones, err
	})
}

// InstanceType asks EC2 about a type. EC2 knows nothing of sockets, NUMA or caches.
func (c *Client) InstanceType(ctx context.Context, name string) (hardware.Spec, error) {
	return c.specs.Get(ctx, name, func(ctx context.Context) (hardware.Spec, error) {
		out, err := c.ec2.DescribeInstanceTypes(ctx, &ec2.DescribeInstanceTypesInput{
			InstanceTypes: []ec2types.InstanceType{ec2types.InstanceType(name)}, IncludeUnsupportedInRegion: aws.Bool(true),
		})
		switch {
		case hasCode(err, "InvalidInstanceType"):
			return hardware.Spec{}, notFound("instance type " + name)
		case err != nil:
			return hardware.Spec{}, explain(err)
		case len(out.InstanceTypes) == 0:
			return hardware.Spec{}, errEmptyReply
		default:
			return specFromAPI(out.InstanceTypes[0]), nil
		}
	})
}

func specFromAPI(in ec2types.InstanceTypeInfo) hardware.Spec {
	cpu := orZero(in.VCpuInfo)
	spec := hardware.Spec{
		Name:           string(in.InstanceType),
		MemoryMiB:      int(aws.ToInt64(orZero(in.MemoryInfo).SizeInMiB)),
		VCPUs:          int(aws.ToInt32(cpu.DefaultVCpus)),
		Cores:          int(aws.ToInt32(cpu.DefaultCores)),
		ThreadsPerCore: int(aws.ToInt32(cpu.DefaultThreadsPerCore)),
		GPUs:           new(0),
		Source:         "ec2",
	}
	for _, architecture := range orZero(in.ProcessorInfo).SupportedArchitectures {
		if architecture != ec2types.ArchitectureTypeI386 {
			spec.Architecture = string(architecture)
		}
	}
	for _, gpu := range orZero(in.GpuInfo).Gpus {
		*spec.GPUs += int(aws.ToInt32(gpu.Count))
		spec.GPUModel = aws.ToString(gpu.Manufacturer) + " " + aws.ToString(gpu.Name)
	}
	return spec
}

// Profile reads an instance profile by its ARN. One that does not exist comes back Missing.
func (c *Client) Profile(ctx context.Context, arn string) (pcs.Profile, error) {
	return c.profiles.Get(ctx, arn, func(ctx context.Context) (pcs.Profile, error) { return c.fetchProfile(ctx, arn) })
}

func (c *Client) fetchProfile(ctx context.Context, arn string) (pcs.Profile, error) {
	out, err := c.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: aws.String(arn[strings.LastIndex(arn, "/")+1:])})
	switch {
	case hasCode(err, "NoSuchEntity"):
		return pcs.Profile{Missing: true}, nil
	case err != nil:
		return pcs.Profile{}, explain(err)
	case out.InstanceProfile == nil:
		return pcs.Profile{}, errEmptyReply
	}
	profile := pcs.Profile{Created: aws.ToTime(out.InstanceProfile.CreateDate)}
	for _, role := range out.InstanceProfile.Roles {
		profile.RoleName, profile.RolePath = aws.ToString(role.RoleName), aws.ToString(role.Path)
	}
	// A profile is created first and given its role after, so a new one without a role is not all there yet.
	profile.Missing = profile.RoleName == "" && c.Now().Sub(profile.Created) < iamLag
	return profile, nil
}
