package slurm

import (
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	argAccounting = "accounting"
	sourceQueues  = "https://docs.aws.amazon.com/pcs/latest/userguide/slurm-custom-settings-queue.html"

	// missingQOSStops is the first version whose controller exits when a queue names a QOS that does not exist.
	missingQOSStops = V2511
)

// QueueQOS is judged on a queue, and on its cluster when that changes its version or its accounting.
var QueueQOS = rule.Register(rule.Rule{
	ID: "queue-qos", Severity: rule.Error, Area: areaSettings, Source: sourceQueues,
	Inputs: []string{string(FieldSlurm), "slurm_version", argAccounting},
	FiresWhen: "A queue names a QOS and accounting is off, so that from Slurm 25.11 the controller exits. It only warns on earlier " +
		"versions, and on an upgrade across 25.11 with accounting on, where it gives the `sacctmgr` command that shows whether each QOS exists.",
})

// CheckClusterAccounting judges the cluster settings that depend on whether accounting is on.
func (s Subject) CheckClusterAccounting(report *rule.Report, settings Settings, accounting fact.Of[bool]) {
	cluster := s.quietly(LevelCluster, settings)
	if !s.checkTRES(report, cluster.path("AccountingStorageTRES"), cluster, "AccountingStorageTRES", accounting, cluster.Settings) {
		s.checkTRES(report, cluster.path("PriorityWeightTRES"), cluster, "PriorityWeightTRES", accounting, cluster.Settings)
	}
	if s.Version.Value != V2411 || countOf(cluster.Get("PriorityFlags"), "NO_FAIR_TREE", "DEPTH_OBLIVIOUS") == 0 {
		return
	}
	if isOn, known := accounting.For(report, settingConflict); known && !isOn {
		report.Add(settingConflict.At(cluster.path("PriorityFlags"), "PriorityFlags of %s chooses a fair-share algorithm, but accounting is off", s.Name).
			As(rule.Warning).Because("slurmctld 24.11.5 crashes on that with its default PriorityType, and AWS does not document PCS's. " +
			"Remove NO_FAIR_TREE and DEPTH_OBLIVIOUS, or turn accounting on."))
	}
}

// CheckQueueAccounting judges the queue settings that depend on its cluster's accounting and Slurm settings.
func (s Subject) CheckQueueAccounting(report *rule.Report, settings Settings, accounting fact.Of[bool], cluster Settings) {
	queue := s.quietly(LevelQueue, settings)
	s.checkTRES(report, queue.path("TRESBillingWeights"), queue, "TRESBillingWeights", accounting, cluster)
	if name, _ := namedQOS(queue); name != "" {
		s.checkQOSWithoutAccounting(report, queue.path(name), name, accounting)
	}
}

// CheckQueuesOnClusterUpdate judges a cluster's queues, as they are, under the version and accounting that an update
// gives it. The subject is the cluster with its new version, and from is its present one.
func (s Subject) CheckQueuesOnClusterUpdate(report *rule.Report, from Version, accounting fact.Of[bool], queues fact.Of[[]Queue]) {
	at := rule.Attr(argAccounting)
	if from != s.Version.Value {
		at = versionPath
	}
	crosses := from.Before(missingQOSStops) && s.Version.Value >= missingQOSStops
	if accounting.Value && !crosses {
		return
	}
	all, _ := queues.For(report, QueueQOS)
	for _, one := range all {
		subject := Subject{Name: one.Name, Version: s.Version}
		queue := subject.quietly(LevelQueue, one.Settings)
		subject.checkTRES(report, at, queue, "TRESBillingWeights", accounting, UnknownSettings())
		name, values := namedQOS(queue)
		// Slurm makes the QOS normal itself.
		values = slices.DeleteFunc(values, func(value string) bool { return value == "normal" })
		switch {
		case name == "":
		case !accounting.Value:
			subject.checkQOSWithoutAccounting(report, at, name, accounting)
		case len(values) > 0:
			report.Add(QueueQOS.At(at, "Each QOS that %s names must exist before the upgrade to Slurm %s", one.Name, s.Version.Value).As(rule.Warning).
				Because("From Slurm %s the controller exits if one is missing, and an upgrade cannot be undone. Check that this lists them all:\n"+
					"  sacctmgr show qos %s format=name", missingQOSStops, strings.Join(values, ",")))
		}
	}
}

// namedQOS returns the first of a queue's settings that names a QOS, and every QOS that it and the others name.
func namedQOS(queue screened) (setting string, values []string) {
	for _, name := range []string{"AllowQos", "DenyQos", "QOS"} {
		meansAny := name != "QOS" && strings.EqualFold(queue.Get(name), "ALL")
		if !queue.isSet(name) || meansAny {
			continue
		}
		if setting == "" {
			setting = name
		}
		values = append(values, items(strings.ToLower(queue.Get(name)))...)
	}
	slices.Sort(values)
	return setting, slices.Compact(values)
}

func (s Subject) checkQOSWithoutAccounting(report *rule.Report, at rule.Path, setting string, accounting fact.Of[bool]) {
	if isOn, known := accounting.For(report, QueueQOS); isOn || !known {
		return
	}
	finding := QueueQOS.At(at, "%s of %s names a QOS, but accounting is off", setting, s.Name).
		Because("Without accounting no QOS exists, and from Slurm %s the controller exits when a queue names a missing one. "+
			"Take the QOS out of the queue's settings, or turn accounting on and create it, in an apply of its own.", missingQOSStops)
	if version, _ := s.Version.For(report, QueueQOS); version < missingQOSStops {
		finding = finding.As(rule.Warning)
	}
	report.Add(finding)
}

// checkTRES reports whether a list of TRES, or of their weights, names one that the cluster cannot or may not track.
func (s Subject) checkTRES(report *rule.Report, at rule.Path, settings screened, name string, accounting fact.Of[bool], cluster Settings) bool {
	if !settings.isSet(name) {
		return false
	}
	for _, item := range items(settings.Get(name)) {
		tres, _, _ := strings.Cut(item, "=")
		if tres == "" || isBuiltInTRES(tres) {
			continue
		}
		isOn, known := accounting.For(report, settingConflict)
		switch {
		case !known:
			return false
		case !isOn:
			report.Add(settingConflict.At(at, "%s of %s names %s, but accounting is off", name, s.Name, tres).
				Because("Slurm tracks that TRES only with accounting, and slurmctld does not start on one that it does not track. Turn accounting on, or remove it."))
			return true
		case cluster.Get("AccountingStorageTRES") != unknown && !cluster.Lists("AccountingStorageTRES", tres):
			report.Add(settingConflict.At(at, "%s of %s names %s, which the cluster may not track", name, s.Name, tres).As(rule.Warning).
				Because("slurmctld does not start on a TRES that it does not track, and PCS adds only those of its groups' GRES. "+
					"Add %s to the cluster's AccountingStorageTRES.", strings.ToLower(tres)))
			return true
		}
	}
	return false
}
