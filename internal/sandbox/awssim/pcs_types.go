package awssim

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Status is where a PCS resource stands in its life.
type Status string

// The statuses that the sandbox uses.
const (
	Creating     Status = "CREATING"
	Active       Status = "ACTIVE"
	Updating     Status = "UPDATING"
	Deleting     Status = "DELETING"
	Deleted      Status = "DELETED"
	CreateFailed Status = "CREATE_FAILED"
	UpdateFailed Status = "UPDATE_FAILED"
	DeleteFailed Status = "DELETE_FAILED"
	Suspended    Status = "SUSPENDED"
)

// The purchase options.
const (
	OnDemand      = "ONDEMAND"
	Spot          = "SPOT"
	CapacityBlock = "CAPACITY_BLOCK"
	Interruptible = "INTERRUPTIBLE_CAPACITY_RESERVATION"
)

// Resource is what clusters, groups and queues have in common.
type Resource struct {
	ID         string      `json:"id"`
	Name       string      `json:"name"`
	ARN        string      `json:"arn"`
	ClusterID  string      `json:"clusterId,omitempty"`
	Status     Status      `json:"status"`
	CreatedAt  time.Time   `json:"createdAt"`
	ModifiedAt time.Time   `json:"modifiedAt"`
	ErrorInfo  []ErrorInfo `json:"errorInfo,omitempty"`
	// Tags are left out of replies: only ListTagsForResource shows them.
	Tags Tags `json:"tags,omitempty"`
}

func (r *Resource) base() *Resource { return r }

func (r *Resource) is(identifier string) bool { return r.ID == identifier || r.Name == identifier }

func (r *Resource) kind() string {
	parts := strings.Split(r.ARN, "/")
	if len(parts) > 2 {
		return parts[2]
	}
	return "cluster"
}

// ErrorInfo says why an operation failed.
type ErrorInfo struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Cluster is a PCS cluster.
type Cluster struct {
	Resource
	Scheduler  Scheduler    `json:"scheduler"`
	Size       string       `json:"size"`
	Networking Networking   `json:"networking"`
	Slurm      ClusterSlurm `json:"slurmConfiguration"`
	Endpoints  []Endpoint   `json:"endpoints,omitempty"`
}

// Scheduler names a cluster's Slurm version.
type Scheduler struct {
	Type    string `json:"type"`
	Version string `json:"version"`
}

// Networking places a cluster's controller.
type Networking struct {
	SubnetIDs        []string `json:"subnetIds"`
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
	NetworkType      string   `json:"networkType"`
}

// ClusterSlurm is a cluster's slurmConfiguration.
type ClusterSlurm struct {
	IdleSeconds      *int              `json:"scaleDownIdleTimeInSeconds,omitempty"`
	Settings         Settings          `json:"slurmCustomSettings,omitzero"`
	SlurmdbdSettings Settings          `json:"slurmdbdCustomSettings,omitzero"`
	CgroupSettings   Settings          `json:"cgroupCustomSettings,omitzero"`
	Plugins          []JobSubmitPlugin `json:"jobSubmitPlugins,omitzero"`
	Accounting       *Accounting       `json:"accounting,omitempty"`
	Rest             *SlurmRest        `json:"slurmRest,omitempty"`
	AuthKey          *Secret           `json:"authKey,omitempty"`
	JWTAuth          *JWTAuth          `json:"jwtAuth,omitempty"`
}

// Accounting is a cluster's accounting mode.
type Accounting struct {
	Mode      string `json:"mode"`
	PurgeDays *int   `json:"defaultPurgeTimeInDays,omitempty"`
}

// SlurmRest is the mode of a cluster's REST API.
type SlurmRest struct {
	Mode string `json:"mode"`
}

// Secret points into Secrets Manager.
type Secret struct {
	ARN     string `json:"secretArn"`
	Version string `json:"secretVersion"`
}

// JWTAuth holds the REST API's signing key.
type JWTAuth struct {
	Key Secret `json:"jwtKey"`
}

// Endpoint is where one of a cluster's daemons listens.
type Endpoint struct {
	Type        string `json:"type"`
	PrivateIP   string `json:"privateIpAddress"`
	IPv6Address string `json:"ipv6Address,omitempty"`
	Port        string `json:"port"`
}

// Group is a compute node group.
type Group struct {
	Resource
	InstanceTypes InstanceTypes `json:"instanceConfigs"`
	SubnetIDs     []string      `json:"subnetIds"`
	// Template is nil where PCS manages the template.
	Template           *TemplateRef      `json:"customLaunchTemplate,omitempty"`
	InstanceProfileARN string            `json:"iamInstanceProfileArn"`
	Scaling            Scaling           `json:"scalingConfiguration"`
	AMI                string            `json:"amiId,omitempty"`
	PurchaseOption     string            `json:"purchaseOption"`
	Spot               SpotOptions       `json:"spotOptions,omitzero"`
	Slurm              GroupSlurm        `json:"slurmConfiguration,omitzero"`
	Lifecycle          *LifecycleActions `json:"nodeLifecycleActions,omitempty"`
	Unmodelled
}

// Unmodelled holds the members that the service has and the Go SDK lacks.
type Unmodelled struct {
	TemplateMode     string          `json:"launchTemplateMode,omitempty"`
	SecurityGroupIDs []string        `json:"securityGroupIds,omitempty"`
	SSHKeyName       string          `json:"sshKeyName,omitempty"`
	HealthChecks     json.RawMessage `json:"instanceHealthChecks,omitempty"`
}

// ManagedMode, as a group's TemplateMode, has PCS manage the launch template.
const ManagedMode = "MANAGED"

// TemplateRef names a version of a launch template.
type TemplateRef struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// Scaling bounds a group's instance count.
type Scaling struct {
	Min int `json:"minInstanceCount"`
	Max int `json:"maxInstanceCount"`
}

// SpotOptions hold a group's allocation strategy.
type SpotOptions struct {
	AllocationStrategy string `json:"allocationStrategy,omitempty"`
}

// GroupSlurm is a group's slurmConfiguration.
type GroupSlurm struct {
	IdleSeconds *int                `json:"scaleDownIdleTimeInSeconds,omitempty"`
	Settings    Settings            `json:"slurmCustomSettings,omitzero"`
	Gres        []map[string]string `json:"gresCustomSettings,omitzero"`
}

// LifecycleActions are the scripts that a group's nodes run.
type LifecycleActions struct {
	Stages        Stages `json:"stages"`
	CachingPolicy string `json:"scriptCachingPolicy"`
}

// Stages order the scripts around the start of slurmd.
type Stages struct {
	Bootstrapped []Script `json:"nodeBootstrapped,omitempty"`
	Ready        []Script `json:"nodeReady,omitempty"`
}

// Script is one lifecycle action.
type Script struct {
	Name            string       `json:"name"`
	Source          ScriptSource `json:"scriptSource"`
	Arguments       []string     `json:"arguments,omitempty"`
	OnError         string       `json:"onError"`
	ExecutionPolicy string       `json:"executionPolicy"`
}

// ScriptSource says where a script comes from.
type ScriptSource struct {
	Location    string `json:"scriptLocation"`
	S3VersionID string `json:"s3VersionId,omitempty"`
	Checksum    string `json:"checksum,omitempty"`
}

// Queue is a Slurm partition.
type Queue struct {
	Resource
	GroupIDs GroupIDs   `json:"computeNodeGroupConfigurations"`
	Slurm    QueueSlurm `json:"slurmConfiguration,omitzero"`
	// PendingJobs is for tests to set. It is left out of replies.
	PendingJobs int `json:"pendingJobs,omitempty"`
}

// QueueSlurm is a queue's slurmConfiguration.
type QueueSlurm struct {
	Settings Settings `json:"slurmCustomSettings,omitzero"`
}

// Settings are custom settings by name. On the wire they are a list, which
// comes back in reverse order of name so that no client can rely on its own order.
type Settings map[string]string

type wireSetting struct {
	Name  string `json:"parameterName"`
	Value string `json:"parameterValue"`
}

// MarshalJSON writes the wire form.
func (s Settings) MarshalJSON() ([]byte, error) {
	names := reversed(slices.Sorted(maps.Keys(s)))
	return json.Marshal(each(names, func(name string) wireSetting { return wireSetting{name, s[name]} }))
}

// UnmarshalJSON reads the wire form.
func (s *Settings) UnmarshalJSON(data []byte) error {
	var list []wireSetting
	if err := json.Unmarshal(data, &list); err != nil || list == nil {
		return err
	}
	*s = Settings{}
	for _, setting := range list {
		if _, repeated := s.lookUp(setting.Name); repeated {
			return fmt.Errorf("the setting %s is given twice", setting.Name)
		}
		(*s)[setting.Name] = setting.Value
	}
	return nil
}

// lookUp ignores letter case, as Slurm does.
func (s Settings) lookUp(name string) (string, bool) {
	for key, value := range s {
		if strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (s Settings) get(name string) string {
	value, _ := s.lookUp(name)
	return value
}

// InstanceTypes are a group's instanceConfigs.
type InstanceTypes []string

// MarshalJSON writes the wire form.
func (t InstanceTypes) MarshalJSON() ([]byte, error) { return wrapEach("instanceType", t) }

// UnmarshalJSON reads the wire form.
func (t *InstanceTypes) UnmarshalJSON(data []byte) (err error) {
	*t, err = unwrapEach("instanceType", data)
	return err
}

// GroupIDs are a queue's computeNodeGroupConfigurations.
type GroupIDs []string

// MarshalJSON writes the wire form.
func (g GroupIDs) MarshalJSON() ([]byte, error) { return wrapEach("computeNodeGroupId", g) }

// UnmarshalJSON reads the wire form.
func (g *GroupIDs) UnmarshalJSON(data []byte) (err error) {
	*g, err = unwrapEach("computeNodeGroupId", data)
	return err
}

func wrapEach(member string, values []string) ([]byte, error) {
	return json.Marshal(each(values, func(value string) map[string]string { return map[string]string{member: value} }))
}

func unwrapEach(member string, data []byte) ([]string, error) {
	var objects []map[string]string
	if err := json.Unmarshal(data, &objects); err != nil || objects == nil {
		return nil, err
	}
	return each(objects, func(object map[string]string) string { return object[member] }), nil
}
