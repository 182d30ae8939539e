package pcs

import (
	"slices"
	"strings"
)

// PurchaseOption is how a group's instances are bought.
type PurchaseOption string

// The purchase options.
const (
	OnDemand      PurchaseOption = "ONDEMAND"
	Spot          PurchaseOption = "SPOT"
	CapacityBlock PurchaseOption = "CAPACITY_BLOCK"
	Interruptible PurchaseOption = "INTERRUPTIBLE_CAPACITY_RESERVATION"
)

// PCS's defaults for a node group.
const (
	DefaultSpotStrategy    = "price-capacity-optimized"
	DefaultCachingPolicy   = "CACHE_ONCE"
	DefaultOnError         = "TERMINATE"
	DefaultExecutionPolicy = "FIRST_BOOT_ONLY"
)

// Group is a compute node group, in either its remote form (what PCS has) or its desired form (what its user
// configured). The two differ around Capacity Blocks: see Desired.
type Group struct {
	Object
	Capacity
	InstanceTypes  []string
	ProfileARN     string
	AMI            string
	PurchaseOption PurchaseOption
	// SpotStrategy is empty unless the purchase option is Spot.
	SpotStrategy string
	// IdleSeconds is zero where the cluster's value applies.
	IdleSeconds int
	Lifecycle   Lifecycle
	// SecurityGroupIDs is PCS's own member, which replaces the template's groups.
	SecurityGroupIDs []string
	SSHKeyName       string
	Health           HealthChecks
	// NodeTemplate, in a desired group, is a template for the write to make. It takes the place of Template.
	NodeTemplate *NodeTemplate
	// KeepsVersion has the write leave the group on Template all the same, since its plan did not say that nodes are replaced.
	KeepsVersion bool
	// Copy is set when Template is the provider's copy of the user's template.
	Copy TemplateCopy
}

// Capacity is the part of a group that must fit its Capacity Block.
type Capacity struct {
	Min, Max  int
	SubnetIDs []string
	// Template is empty on a group whose template PCS manages.
	Template TemplateRef
}

// SameCapacity keeps the order of subnets, which is the launch priority.
func (c Capacity) SameCapacity(other Capacity) bool {
	return c.Min == other.Min && c.Max == other.Max && c.Template == other.Template && slices.Equal(c.SubnetIDs, other.SubnetIDs)
}

// Lifecycle is the scripts that run as a node boots. With no scripts it is the zero value.
type Lifecycle struct {
	CachingPolicy string
	Bootstrapped  []Script
	Ready         []Script
}

// Script is one lifecycle action.
type Script struct {
	Name            string
	Location        string
	S3VersionID     string
	Checksum        string
	Arguments       []string
	OnError         string
	ExecutionPolicy string
}

// Empty reports whether no script runs.
func (l Lifecycle) Empty() bool { return len(l.Bootstrapped)+len(l.Ready) == 0 }

// Equal compares scripts in order.
func (l Lifecycle) Equal(other Lifecycle) bool {
	return l.CachingPolicy == other.CachingPolicy &&
		slices.EqualFunc(l.Bootstrapped, other.Bootstrapped, Script.equal) && slices.EqualFunc(l.Ready, other.Ready, Script.equal)
}

// KeptStage reports whether l still has scripts in a stage that wanted leaves empty.
func (l Lifecycle) KeptStage(wanted Lifecycle) bool {
	return len(l.Bootstrapped) > 0 && len(wanted.Bootstrapped) == 0 || len(l.Ready) > 0 && len(wanted.Ready) == 0
}

func (s Script) equal(other Script) bool {
	return s.Name == other.Name && s.Location == other.Location && s.S3VersionID == other.S3VersionID &&
		s.Checksum == other.Checksum && s.OnError == other.OnError && s.ExecutionPolicy == other.ExecutionPolicy &&
		slices.Equal(s.Arguments, other.Arguments)
}

// SameConfiguration compares all that UpdateComputeNodeGroup can change.
func (g Group) SameConfiguration(other Group) bool {
	if g.Copy.Exists() && g.Copy == other.Copy {
		g.Template = other.Template
	}
	return g.SameCapacity(other.Capacity) && g.Copy == other.Copy && g.ProfileARN == other.ProfileARN &&
		g.AMI == other.AMI && g.PurchaseOption == other.PurchaseOption && g.SpotStrategy == other.SpotStrategy &&
		g.IdleSeconds == other.IdleSeconds && g.Lifecycle.Equal(other.Lifecycle) && g.Custom.Equal(other.Custom) &&
		SameMembers(g.SecurityGroupIDs, other.SecurityGroupIDs) && g.SSHKeyName == other.SSHKeyName && g.Health == other.Health
}

// InheritsIdleTime reports whether the group's idle time may be just its cluster's, which PCS may show in its place.
func (g Group) InheritsIdleTime(cluster Cluster) bool {
	return g.IdleSeconds == cluster.Options.IdleSeconds
}

// SameMembers compares two lists whose order has no meaning.
func SameMembers(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func joinNames(names []string) string { return strings.Join(names, ", ") }

// Without returns a list without some of its members.
func Without(list []string, members ...string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(member string) bool { return slices.Contains(members, member) })
}

// TemplateRef names one version of a launch template.
type TemplateRef struct{ ID, Version string }

// The aliases that EC2 resolves to a version number.
const (
	VersionLatest  = "$Latest"
	VersionDefault = "$Default"
)

// IsAlias reports whether the version may stand for different numbers over time.
func (r TemplateRef) IsAlias() bool { return r.Version == VersionLatest || r.Version == VersionDefault }

// Exists reports whether r names a template. It does not on a group whose template PCS manages.
func (r TemplateRef) Exists() bool { return r.ID != "" }

func (r TemplateRef) String() string { return r.ID + ":" + r.Version }
