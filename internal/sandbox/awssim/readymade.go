package awssim

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"time"
)

// The ready-made account. Its clusters are MEDIUM and empty.
const (
	AccountID = "123456789012"
	Region    = "us-east-2"
	ZoneA     = "us-east-2a"
	ZoneB     = "us-east-2b"
	ZoneC     = "us-east-2c"

	ResearchCluster = "research" // Slurm 25.11
	LegacyCluster   = "legacy"   // Slurm 25.05
	FrontierCluster = "frontier" // Slurm 26.05

	VPC            = "vpc-0a1b2c3d4e5f60718"
	SubnetA        = "subnet-0a1b2c3d4e5f60718"
	SubnetB        = "subnet-0b1b2c3d4e5f60718"
	SubnetC        = "subnet-0c1b2c3d4e5f60718"
	OtherVPCSubnet = "subnet-0d1b2c3d4e5f60718"
	SecurityGroup  = "sg-0a1b2c3d4e5f60718"
	AMI            = "ami-0a1b2c3d4e5f60718"

	// Amazon's images. All but the older one have Slurm 25.05, 25.11 and 26.05.
	DLAMI        = "ami-0d1b2c3d4e5f60718" // x86_64, from 2026-11-20
	OlderDLAMI   = "ami-0d2b2c3d4e5f60718" // x86_64, from 2026-05-04, with Slurm 24.11 to 25.11
	ArmDLAMI     = "ami-0d3b2c3d4e5f60718"
	SampleAMI    = "ami-0e1b2c3d4e5f60718"
	ArmSampleAMI = "ami-0e3b2c3d4e5f60718"

	BaseTemplate = "lt-0a1b2c3d4e5f60718" // versions 1 to 3, all valid
	EFATemplate  = "lt-0b1b2c3d4e5f60718" // version 1: four EFA cards, no subnet
	// MiswiredTemplate has 32 EFA cards, each with its own index as its device index. No instance type takes that.
	MiswiredTemplate = "lt-0d1b2c3d4e5f60718"

	NodeProfile     = iamPrefix + "instance-profile/node"     // role AWSPCS-node
	PathProfile     = iamPrefix + "instance-profile/by-path"  // role worker, under /aws-pcs/
	MisnamedProfile = iamPrefix + "instance-profile/misnamed" // role worker, which PCS refuses

	// Unless said otherwise, a reservation holds 16 p5.48xlarge in ZoneA. Days count from the sandbox's start.
	ActiveBlock         = "cr-0a1b2c3d4e5f60718" // day -3 to day 14
	ScheduledBlock      = "cr-0b1b2c3d4e5f60718" // day 30 to day 44
	PendingBlock        = "cr-0c1b2c3d4e5f60718" // payment-pending for 12 hours; day 7 to day 21
	P4deBlock           = "cr-0d1b2c3d4e5f60718" // p4de.24xlarge; day -3 to day 14
	OrdinaryReservation = "cr-0e1b2c3d4e5f60718" // no end
	NextBlock           = "cr-0f1b2c3d4e5f60718" // 8 instances in ZoneB; day 14 to day 28

	TypeOnlyInZoneB = "hpc6id.32xlarge"
	TypeNotSold     = "trn1n.32xlarge"
)

const multipartUserData = `MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="==BOUNDARY=="

--==BOUNDARY==
Content-Type: text/x-shellscript; charset="us-ascii"

#!/bin/bash
mkdir -p /scratch

--==BOUNDARY==--
`

// UserData encodes text as a launch template holds it.
func UserData(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// BaseTemplateData returns the least that PCS accepts, for a test to build on with Params.With.
func BaseTemplateData() Params {
	return Params{"ImageId": AMI, "SecurityGroupId.1": SecurityGroup}
}

// BlockTemplateData returns the data of a template that targets a block itself.
func BlockTemplateData(reservationID, instanceType string) Params {
	return BaseTemplateData().With(Params{marketField: "capacity-block", reservationField: reservationID, "InstanceType": instanceType})
}

func efaTemplateData(cards int, device func(card int) int) Params {
	data := Params{
		"ImageId":                    AMI,
		"KeyName":                    "admin",
		"UserData":                   UserData(multipartUserData),
		"EbsOptimized":               "true",
		"Monitoring.Enabled":         "true",
		"MetadataOptions.HttpTokens": "required",
		"MetadataOptions.HttpPutResponseHopLimit":      "2",
		"BlockDeviceMapping.1.DeviceName":              "/dev/xvda",
		"BlockDeviceMapping.1.Ebs.VolumeSize":          "500",
		"BlockDeviceMapping.1.Ebs.VolumeType":          "gp3",
		"BlockDeviceMapping.1.Ebs.Encrypted":           "true",
		"BlockDeviceMapping.2.DeviceName":              "/dev/xvdb",
		"BlockDeviceMapping.2.Ebs.SnapshotId":          "snap-0a1b2c3d4e5f60718",
		"BlockDeviceMapping.2.Ebs.DeleteOnTermination": "true",
		"TagSpecification.1.ResourceType":              "instance",
		"TagSpecification.1.Tag.1.Key":                 "project",
		"TagSpecification.1.Tag.1.Value":               "training",
	}
	for card := range cards {
		nic := fmt.Sprintf("NetworkInterface.%d.", card+1)
		data[nic+"NetworkCardIndex"] = strconv.Itoa(card)
		data[nic+"DeviceIndex"] = strconv.Itoa(device(card))
		data[nic+"InterfaceType"] = "efa"
		data[nic+"SecurityGroupId.1"] = SecurityGroup
	}
	return data
}

func (a *Account) furnish() {
	a.AddSubnet(Subnet{ID: SubnetA, Zone: ZoneA})
	a.AddSubnet(Subnet{ID: SubnetB, Zone: ZoneB})
	a.AddSubnet(Subnet{ID: SubnetC, Zone: ZoneC})
	a.AddSubnet(Subnet{ID: OtherVPCSubnet, VPC: "vpc-0d1b2c3d4e5f60718"})

	longAgo := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	a.AddInstanceProfile(InstanceProfile{Name: "node", RoleName: "AWSPCS-node", created: longAgo})
	a.AddInstanceProfile(InstanceProfile{Name: "by-path", RoleName: "worker", RolePath: "/aws-pcs/", created: longAgo})
	a.AddInstanceProfile(InstanceProfile{Name: "misnamed", RoleName: "worker", created: longAgo})

	a.addAmazonImages()

	hardened := BaseTemplateData().With(Params{"MetadataOptions.HttpTokens": "required"})
	a.addTemplate(BaseTemplate, "node", BaseTemplateData(), hardened, hardened.With(Params{"UserData": UserData(multipartUserData)}))
	a.addTemplate(EFATemplate, "gpu-efa", efaTemplateData(4, func(card int) int { return min(card, 1) }))
	a.addTemplate(MiswiredTemplate, "gpu-miswired", efaTemplateData(32, func(card int) int { return card }))

	a.AddCluster(ResearchCluster)
	a.AddCluster(LegacyCluster, func(c *Cluster) { c.Scheduler.Version = "25.05" })
	a.AddCluster(FrontierCluster, func(c *Cluster) { c.Scheduler.Version = "26.05" })

	now := a.timestamp()
	day := func(n int) time.Time { // blocks start and end at 11:30 UTC
		return time.Date(now.Year(), now.Month(), now.Day()+n, 11, 30, 0, 0, time.UTC)
	}
	a.AddReservation(Reservation{ID: ActiveBlock, Start: day(-3), End: day(14)})
	a.AddReservation(Reservation{ID: ScheduledBlock, Start: day(30)})
	a.AddReservation(Reservation{ID: PendingBlock, Start: day(7), PaidAt: now.Add(12 * time.Hour)})
	a.AddReservation(Reservation{ID: P4deBlock, InstanceType: "p4de.24xlarge", Start: day(-3), End: day(14)})
	a.AddReservation(Reservation{ID: OrdinaryReservation, Ordinary: true, Start: day(-30)})
	a.AddReservation(Reservation{ID: NextBlock, Zone: ZoneB, Count: 8, Start: day(14)})
}

func (a *Account) addAmazonImages() {
	const current = "PCS Agent: 1.6.0-1. Slurm: 25.05.8-1, 25.11.4-1, 26.05.1-1. EFS Utils: 2.4.0"
	november := time.Date(2026, 11, 20, 0, 0, 0, 0, time.UTC)
	dlami := func(id, architecture, description string, created time.Time) {
		a.AddImage(Image{
			ID: id, Name: "aws-pcs-ready-dlami-base-ubuntu2404-" + architecture + "-" + created.Format("20060102"), Description: description,
			Architecture: architecture, Amazon: true, RootDevice: "/dev/sda1", RootVolumeGiB: 75, Created: created,
		})
	}
	dlami(DLAMI, "x86_64", current, november)
	dlami(OlderDLAMI, "x86_64", "PCS Agent: 1.4.0-1. Slurm: 24.11.7-1, 25.05.7-1, 25.11.2-1. EFS Utils: 2.4.0", time.Date(2026, 5, 4, 0, 0, 0, 0, time.UTC))
	dlami(ArmDLAMI, "arm64", current, november)
	sample := func(id, architecture string) {
		a.AddImage(Image{
			ID: id, Name: "aws-pcs-sample_ami-al2023-" + architecture + "-20261120", Description: "A sample for PCS. Slurm: 25.05, 25.11, 26.05.",
			Architecture: architecture, Amazon: true, RootVolumeGiB: 30, Created: november,
		})
	}
	sample(SampleAMI, "x86_64")
	sample(ArmSampleAMI, "arm64")
}
