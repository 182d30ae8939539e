package pcs

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// Image is an AMI. One that EC2 does not show is Missing, and has only an ID.
type Image struct {
	ID                string
	Missing           bool
	Name, Description string
	// FromAmazon means that its owner is Amazon. Nobody else's name or description proves what an image holds.
	FromAmazon          bool
	State, Architecture string
	RootDevice          string
	Volumes             []Volume
	Created, Deprecated time.Time
}

// ImageFlavor is a series of images that AWS publishes for PCS.
type ImageFlavor string

// The flavors.
const (
	FlavorDLAMI  ImageFlavor = "dlami"
	FlavorSample ImageFlavor = "sample"
)

// NamePattern matches the flavor's images for one architecture, in the syntax of EC2's filters.
func (f ImageFlavor) NamePattern(architecture string) string {
	if f == FlavorSample {
		return "aws-pcs-sample_ami-*-" + architecture + "*"
	}
	return "aws-pcs-ready-dlami-base-*-" + architecture + "-*"
}

var (
	slurmInName        = regexp.MustCompile(`-slurm-(\d\d\.\d\d)`)
	slurmInDescription = regexp.MustCompile(`Slurm: ((?:\d\d\.\d\d[\d.-]*(?:, )?)+)`)
	agentInDescription = regexp.MustCompile(`PCS Agent: (\d+)\.(\d+)`)
)

func (i Image) isAWSImage() bool { return i.FromAmazon && strings.HasPrefix(i.Name, "aws-pcs-") }

// SlurmVersions lists the releases that one of AWS's PCS images says it has, oldest first. It is empty for any other image.
func (i Image) SlurmVersions() (versions []slurm.Version) {
	match := slurmInDescription.FindStringSubmatch(i.Description)
	if match == nil {
		match = slurmInName.FindStringSubmatch(i.Name)
	}
	if match == nil || !i.isAWSImage() {
		return nil
	}
	for text := range strings.SplitSeq(strings.TrimSuffix(match[1], ", "), ", ") {
		if version, err := slurm.ParseVersion(text[:len("25.11")]); err == nil {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

// VolumeSize is the size of the snapshot behind a device, or zero if there is none.
func (i Image) VolumeSize(device string) int {
	for _, volume := range i.Volumes {
		if volume.Device == device || device == RootDevice && volume.Device == i.RootDevice {
			return volume.SizeGiB
		}
	}
	return 0
}

// NewestImage picks the newest image that has a Slurm version and was made before a moment. Either may be zero.
func NewestImage(images []Image, version slurm.Version, before time.Time) (newest Image, found bool) {
	for _, image := range images {
		suits := (!version.Known() || slices.Contains(image.SlurmVersions(), version)) && (before.IsZero() || image.Created.Before(before))
		// The id breaks a tie, so that the order of EC2's reply cannot replace a group's nodes.
		if suits && (!found || image.Created.After(newest.Created) || image.Created.Equal(newest.Created) && image.ID > newest.ID) {
			newest, found = image, true
		}
	}
	return newest, found
}
