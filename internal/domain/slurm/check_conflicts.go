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
	ID: "setting-conflict", Severity: rule.Error, Area: areaSettings, Source: sourceSettings,
	Inputs: slices.Concat(settingInputs, []string{argAccounting, "slurm_version"}),
	FiresWhen: "Two settings exclude each other, or one lacks another that it needs, such as accounting for a TRES. It only warns " +
		"where Slurm starts and ignores one of them, or where the outcome turns on a default that AWS does not document.",
})

// CheckQueue checks a queue's settings.
func (s Subject) CheckQueue(report *rule.Report, settings Settings) {
	queue := s.screen(report, LevelQueue, FieldSlurm.Path(), settings)
	ignored := func(name, other string) rule.Finding { return s.conflict(queue, name, other).As(rule.Warning) }
	for _, kind := range []string{"Accounts", "Qos"} {
		if queue.isSet("Allow"+kind) && queue.isSet("Deny"+kind) && !queue.Lists("Allow"+kind, "ALL") {
			report.Add(ignored("Deny"+kind, "Allow"+kind).Because("Slurm ignores Deny%s when Allow%[1]s is set. Keep one of them.", kind))
		}
	}
	if oneOf("NODE", "TOPO").accepts(queue.Get("Exclusive")) && queue.isSet("OverSubscribe") && countOf(queue.Get("OverSubscribe"), "NO", "EXCLUSIVE") == 0 {
		report.Add(ignored("OverSubscribe", "Exclusive").Because("Exclusive = %s implies OverSubscribe = NO.", queue.Get("Exclusive")))
	}
	usual, hasUsual := walltime.ParseSlurm(queue.Get("DefaultTime"))
	if limit, hasLimit := walltime.ParseSlurm(queue.Get("MaxTime")); hasUsual && hasLimit && usual > limit {
		report.Add(ignored("DefaultTime", "MaxTime").
			Because("DefaultTime = %s is longer than MaxTime = %s, so Slurm ignores it.", queue.Get("DefaultTime"), queue.Get("MaxTime")))
	}
}

// CheckCluster checks a cluster's settings. maxJobs is how many jobs its size tracks.
func (s Subject) CheckCluster(report *rule.Report, custom Custom, maxJobs fact.Of[int]) {
	s.screen(report, LevelSlurmdbd, FieldSlurmdbd.Path(), custom.Slurmdbd)
	s.screen(report, LevelCgroup, FieldCgroup.Path(), custom.Cgroup)
	cluster := s.screen(report, LevelCluster, FieldSlurm.Path(), custom.Slurm)
	s.checkLimits(report, cluster, maxJobs)
	s.checkOptions(report, cluster)
	s.checkPreemption(report, cluster)
	s.checkMetrics(report, cluster)
	s.checkRetired(report, cluster)

	if cluster.Lists("SlurmctldParameters", "enable_stepmgr") && cluster.isSet("PrologFlags") && !cluster.Lists("PrologFlags", "Contain") {
		report.Add(s.conflict(cluster, "PrologFlags", "enable_stepmgr").Because("Add Contain to PrologFlags, or remove PrologFlags."))
	}
	if halfLife, ok := walltime.ParseSlurm(cluster.Get("PriorityDecayHalfLife")); ok && halfLife == 0 && cluster.Get("PriorityUsageResetPeriod") == "" {
		report.Add(settingConflict.At(cluster.path("PriorityDecayHalfLife"), "PriorityDecayHalfLife = 0 of %s lacks PriorityUsageResetPeriod", s.Name).
			As(rule.Warning).Because("slurmctld does not start without one of them, and AWS documents no default. Set PriorityUsageResetPeriod."))
	}
	if strings.Contains(cluster.Get("Licenses"), "|") {
		s.Needs(report, after2411, cluster.path("Licenses"), "A | in Licenses")
	}
}

func (s Subject) checkLimits(report *rule.Report, cluster screened, maxJobs fact.Of[int]) {
	if size, isSet := cluster.number("MaxArraySize"); isSet {
		if limit, known := maxJobs.For(report, settingValue); known && size > limit {
			report.Add(settingValue.At(cluster.path("MaxArraySize"), "MaxArraySize = %s is too large for %s", cluster.Get("MaxArraySize"), s.Name).
				Because("A cluster of this size tracks at most %d jobs.", limit))
		}
	}
	for _, limit := range []struct {
		option string
		most   int
	}{{"max_script_size", 512 << 20}, {"max_submit_line_size", 2 << 20}} {
		if size, _ := strconv.Atoi(cluster.option("SchedulerParameters", limit.option)); size > limit.most {
			report.Add(settingValue.At(cluster.path("SchedulerParameters"), "%s = %d is too large for %s", limit.option, size, s.Name).
				Because("slurmctld does not start with more than %d.", limit.most))
		}
	}
}

// exclusiveOptions are the options of one setting that slurmctld does not take together.
var exclusiveOptions = []struct {
	name, option string
	others       []string
}{
	{"HealthCheckNodeState", "REBOOT_ONLY", []string{"START_ONLY", "ALLOC", "ANY", "CYCLE", "IDLE", "MIXED", "NONDRAINED_IDLE"}},
	{"HealthCheckNodeState", "START_ONLY", []string{"ALLOC", "ANY", "CYCLE", "IDLE", "MIXED", "NONDRAINED_IDLE"}},
	{"LaunchParameters", "enable_nss_slurm", []string{"disable_send_gids"}},
	{"PrologFlags", "NoHold", []string{"Contain", "RunInJob", "X11"}},
	{"SelectTypeParameters", "CR_ONE_TASK_PER_CORE", []string{"CR_CPU", "CR_CPU_Memory"}},
}

func (s Subject) checkOptions(report *rule.Report, cluster screened) {
	for _, set := range exclusiveOptions {
		i := slices.IndexFunc(set.others, func(other string) bool { return cluster.Lists(set.name, other) })
		if i >= 0 && cluster.Lists(set.name, set.option) {
			report.Add(settingConflict.At(cluster.path(set.name), "%s conflicts with %s in %s of %s", set.option, set.others[i], set.name, s.Name).
				Because("slurmctld does not start with both. Keep one of them."))
		}
	}
	if cluster.Lists("CommunicationParameters", "DisableIPv4") && !cluster.Lists("CommunicationParameters", "EnableIPv6") {
		report.Add(settingConflict.At(cluster.path("CommunicationParameters"), "DisableIPv4 of %s lacks EnableIPv6", s.Name).As(rule.Warning).
			Because("slurmctld does not start with neither protocol, and AWS does not document whether PCS enables IPv6. Remove DisableIPv4."))
	}
}

func (s Subject) checkPreemption(report *rule.Report, cluster screened) {
	kind, mode := cluster.Get("PreemptType"), cluster.Get("PreemptMode")
	hasPlugin := kind != "" && kind != "preempt/none"
	switch {
	case kind == unknown || mode == unknown:
	case hasPlugin && countOf(mode, preemptActions...) == 0:
		report.Add(settingConflict.At(cluster.path("PreemptType"), "PreemptType of %s lacks a PreemptMode", s.Name).
			Because("slurmctld does not start with %s unless PreemptMode is CANCEL, REQUEUE or SUSPEND,GANG.", kind))
	case !hasPlugin && countOf(mode, preemptActions...)+countOf(mode, "WITHIN", "PRIORITY") > 0:
		report.Add(settingConflict.At(cluster.path("PreemptMode"), "PreemptMode of %s lacks a PreemptType", s.Name).
			Because("slurmctld does not start with %s unless PreemptType is preempt/partition_prio or preempt/qos.", mode))
	}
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
