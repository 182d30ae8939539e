package awssim

import (
	"encoding/json"
	"regexp"
	"slices"
)

// JobSubmitPlugin is a script that a cluster's controller runs on each job.
type JobSubmitPlugin struct {
	Name   string       `json:"name"`
	Type   string       `json:"type"`
	Source ScriptSource `json:"scriptSource"`
}

var (
	pluginNamePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	pluginLocationPattern = regexp.MustCompile(`^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]/.+$`)
)

func (p *problems) checkPlugins(plugins []JobSubmitPlugin, version string) {
	const field = "slurmConfiguration.jobSubmitPlugins"
	p.require(len(plugins) <= 1, field, "may hold one plugin")
	for _, plugin := range plugins {
		p.require(version >= "25.11", field, "needs Slurm 25.11 or later")
		p.require(pluginNamePattern.MatchString(plugin.Name), field+".name", "%q is not a valid name", plugin.Name)
		p.checkEnum(field+".type", plugin.Type, "STARLARK")
		p.require(pluginLocationPattern.MatchString(plugin.Source.Location), field+".scriptSource.scriptLocation", "must be an S3 address")
	}
}

type healthCheck struct {
	Mode, Profile, RepairAction string
}

// checkHealth judges the health checks that a request sends.
func (a *Account) checkHealth(p *problems, c *Cluster, g *Group, sent json.RawMessage) {
	const field = "instanceHealthChecks"
	var checks struct {
		HealthMonitoring *healthCheck
		DeepHealthChecks *struct{ OnStart healthCheck }
	}
	if sent == nil {
		return
	}
	if json.Unmarshal(sent, &checks) != nil || checks.HealthMonitoring == nil && checks.DeepHealthChecks == nil {
		p.add(field, "needs healthMonitoring or deepHealthChecks")
		return
	}
	check := func(level, repairAction string, levels ...string) {
		p.checkEnum(field, level, append(levels, modeNone)...)
		p.require(level == modeNone || c.Scheduler.Version >= "26.05", field, "needs Slurm 26.05 or later")
		p.require(repairAction == "" || level != modeNone && slices.Contains([]string{"AUTO", "REPLACE", "ISOLATE", modeNone}, repairAction),
			field, "the repair action %s does not go with %s", repairAction, level)
	}
	if monitoring := checks.HealthMonitoring; monitoring != nil {
		check(monitoring.Mode, monitoring.RepairAction, modeStandard)
	}
	if deep := checks.DeepHealthChecks; deep != nil {
		check(deep.OnStart.Profile, deep.OnStart.RepairAction, "QUICK", "MEDIUM", "LONG")
		for _, name := range g.InstanceTypes {
			t, _ := a.instanceType(name)
			p.require(deep.OnStart.Profile == modeNone || t.GPUModel != "" && t.maker() == nvidia, field, "deep checks need NVIDIA GPUs, and %s has none", name)
		}
	}
}

// checkSecurityGroups judges a group's or a cluster's own.
func (a *Account) checkSecurityGroups(p *problems, field string, ids, subnetIDs []string) {
	for _, id := range ids {
		group := a.securityGroup(id)
		p.require(securityGroupPattern.MatchString(id), field, "%q is not a security group id", id)
		p.require(!group.Missing && a.visible(id), field, "the security group %s does not exist", id)
		for _, subnetID := range subnetIDs {
			subnet, exists := a.subnet(subnetID)
			p.require(!exists || group.VPC == "" || group.VPC == subnet.VPC, field, "the security group %s is in another VPC", id)
		}
	}
}
