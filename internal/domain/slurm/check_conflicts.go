package slurm

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

var settingConflict = rule.Register(rule.Rule{
	ID: "setting-conflict", Severity: rule.Error, Area: areaSettings, Source: sourceSettings, Inputs: settingInputs,
	FiresWhen: "Two settings exclude each other, or one lacks another that it needs.",
})

// CheckQueue checks a queue's settings.
func (s Subject) CheckQueue(report *rule.Report, settings Settings) {
	queue := s.screen(report, LevelQueue, FieldSlurm.Path(), settings)
	for _, kind := range []string{"Accounts", "Qos"} {
		if queue.isSet("Allow"+kind) && queue.isSet("Deny"+kind) {
			report.Add(s.conflict(queue, "Deny"+kind, "Allow"+kind).Because("Slurm ignores Deny%s when Allow%[1]s is set. Keep one of them.", kind))
		}
	}
	if oneOf("NODE", "TOPO").accepts(queue.Get("Exclusive")) && queue.isSet("OverSubscribe") && !queue.Lists("OverSubscribe", "NO") {
		report.Add(s.conflict(queue, "OverSubscribe", "Exclusive").Because("Exclusive = %s implies OverSubscribe = NO.", queue.Get("Exclusive")))
	}
	usual, hasUsual := walltime.ParseSlurm(queue.Get("DefaultTime"))
	if limit, hasLimit := walltime.ParseSlurm(queue.Get("MaxTime")); hasUsual && hasLimit && usual > limit {
		report.Add(s.conflict(queue, "DefaultTime", "MaxTime").
			Because("DefaultTime = %s is longer than MaxTime = %s.", queue.Get("DefaultTime"), queue.Get("MaxTime")))
	}
}

// CheckCluster checks a cluster's settings. maxJobs is how many jobs its size tracks.
func (s Subject) CheckCluster(report *rule.Report, custom Custom, maxJobs fact.Of[int]) {
	s.screen(report, LevelSlurmdbd, FieldSlurmdbd.Path(), custom.Slurmdbd)
	s.screen(report, LevelCgroup, FieldCgroup.Path(), custom.Cgroup)
	cluster := s.screen(report, LevelCluster, FieldSlurm.Path(), custom.Slurm)

	if size, err := strconv.Atoi(cluster.Get("MaxArraySize")); err == nil {
		if limit, known := maxJobs.For(report, settingValue); known && size > limit {
			report.Add(settingValue.At(cluster.path("MaxArraySize"), "MaxArraySize = %d is too large for %s", size, s.Name).
				Because("A cluster of this size tracks at most %d jobs.", limit))
		}
	}
	if cluster.Lists("HealthCheckNodeState", "REBOOT_ONLY") && len(items(cluster.Get("HealthCheckNodeState"))) > 1 {
		report.Add(settingConflict.At(cluster.path("HealthCheckNodeState"), "REBOOT_ONLY is not alone in HealthCheckNodeState of %s", s.Name).
			Because("It cannot be combined with other states."))
	}
	if cluster.Lists("SlurmctldParameters", "enable_stepmgr") && cluster.isSet("PrologFlags") && !cluster.Lists("PrologFlags", "Contain") {
		report.Add(s.conflict(cluster, "PrologFlags", "enable_stepmgr").Because("Add Contain to PrologFlags, or remove PrologFlags."))
	}
	s.checkMetrics(report, cluster)
	s.checkRetired(report, cluster)
}

func (s Subject) checkMetrics(report *rule.Report, cluster screened) {
	if !cluster.isSet("MetricsType") {
		return
	}
	if cluster.Get("CommunicationParameters") != unknown && !cluster.Lists("CommunicationParameters", "enable_http") {
		report.Add(settingConflict.At(cluster.path("MetricsType"), "MetricsType of %s lacks enable_http", s.Name).
			Because("Slurm serves metrics over HTTP. Add enable_http to CommunicationParameters."))
	}
	if cluster.isSet("PrivateData") {
		report.Add(s.conflict(cluster, "MetricsType", "PrivateData").Because("Slurm serves no metrics while PrivateData is set. Keep one of them."))
	}
}

func (s Subject) checkRetired(report *rule.Report, cluster screened) {
	if !cluster.Lists("SchedulerParameters", retiredOption) {
		return
	}
	if version, known := s.Version.For(report, settingVersion); known && version >= retiredIn {
		report.Add(settingVersion.At(cluster.path("SchedulerParameters"), "%s of %s is gone from Slurm %s", retiredOption, s.Name, retiredIn).
			Because("Remove it from SchedulerParameters."))
	}
}

func (s Subject) conflict(settings screened, name, other string) rule.Finding {
	return settingConflict.At(settings.path(name), "%s conflicts with %s on %s", name, other, s.Name)
}

// WithoutRetired returns a cluster's settings less the options that must go before an upgrade to target.
func (s Settings) WithoutRetired(target Version) Settings {
	if target < retiredIn || !s.Lists("SchedulerParameters", retiredOption) {
		return s
	}
	key, _ := s.Find("SchedulerParameters")
	kept := maps.Clone(s)
	kept[key] = strings.Join(slices.DeleteFunc(items(s[key]), func(item string) bool { return isOption(item, retiredOption) }), ",")
	if kept[key] == "" {
		delete(kept, key)
	}
	return kept
}

// SelectsSockets reports whether Slurm hands out whole sockets in a queue. A
// queue's own choice counts only when its cluster's is not CR_CPU, the default.
func SelectsSockets(cluster, queue Settings) bool {
	const name = "SelectTypeParameters"
	selects := func(s Settings, unit string) bool { return s.Lists(name, unit) || s.Lists(name, unit+"_Memory") }
	if queue.isSet(name) && (selects(cluster, "CR_Core") || selects(cluster, "CR_Socket")) {
		return selects(queue, "CR_Socket")
	}
	return selects(cluster, "CR_Socket")
}
