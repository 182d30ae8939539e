package pcs

import "github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"

// Size is a cluster's size.
type Size string

// Limits are what a cluster of one Size can hold.
type Limits struct{ Instances, Jobs int }

// Limits returns the size's limits, if it is a known one.
func (s Size) Limits() (Limits, bool) {
	limits, ok := map[Size]Limits{"SMALL": {32, 256}, "MEDIUM": {512, 8192}, "LARGE": {2048, 16384}}[s]
	return limits, ok
}

// PCS's defaults for a cluster.
const (
	DefaultIdleSeconds = 600
	DefaultNetworkType = "IPV4"
	ModeNone           = "NONE"
	ModeStandard       = "STANDARD"
	KeepRecordsForever = -1
)

// Cluster is a PCS cluster.
type Cluster struct {
	Object
	Size             Size
	Version          slurm.Version
	SubnetID         string
	SecurityGroupIDs []string
	NetworkType      string
	Options          ClusterOptions

	Endpoints []Endpoint
	AuthKey   Secret
	JWTKey    Secret
}

// ClusterOptions are the single values in a cluster's Slurm configuration.
type ClusterOptions struct {
	IdleSeconds     int
	AccountingMode  string
	PurgeDays       int
	RESTMode        string
	JobSubmitPlugin JobSubmitPlugin
}

// JobSubmitPlugin is a Starlark script that the controller runs on each job. The zero value is none.
type JobSubmitPlugin struct{ Name, Location, S3VersionID, Checksum string }

// Exists reports whether p describes a plugin.
func (p JobSubmitPlugin) Exists() bool { return p != JobSubmitPlugin{} }

// Endpoint is where one of a cluster's daemons listens.
type Endpoint struct {
	Type, Port, PrivateIP, PublicIP, IPv6 string
}

// Secret points into AWS Secrets Manager.
type Secret struct{ ARN, Version string }

// SameConfiguration compares all that an update can change but the version and tags.
func (c Cluster) SameConfiguration(other Cluster) bool {
	return c.Options == other.Options && c.Custom.Equal(other.Custom)
}

// StepsTo lists the states that lead from c to next, one update each. An upgrade
// goes alone: retired options must leave before it, and new ones can only follow it.
func (c Cluster) StepsTo(next Cluster) []Cluster {
	var steps []Cluster
	if next.Version != c.Version {
		if kept := c.Custom.Slurm.WithoutRetired(next.Version); !kept.Equal(c.Custom.Slurm) {
			c.Custom.Slurm = kept
			steps = append(steps, c)
		}
		c.Version = next.Version
		steps = append(steps, c)
	}
	if !c.SameConfiguration(next) {
		steps = append(steps, next)
	}
	return steps
}

// Queue is a PCS queue, which Slurm calls a partition.
type Queue struct {
	Object
	GroupIDs []string
}

// SameConfiguration compares all that an update can change but the tags.
func (q Queue) SameConfiguration(other Queue) bool {
	return SameMembers(q.GroupIDs, other.GroupIDs) && q.Custom.Equal(other.Custom)
}
