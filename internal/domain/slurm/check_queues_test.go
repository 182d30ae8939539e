package slurm

import (
	"fmt"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule/ruletest"
)

var yes, no, denied = fact.Is(true), fact.Is(false), fact.Lacking[bool]("the read was denied")

func on(version Version) Subject { return Subject{Name: "it", Version: fact.Is(version)} }

func queues(settings ...string) fact.Of[[]Queue] {
	var all []Queue
	for i, text := range settings {
		all = append(all, Queue{Name: fmt.Sprintf(`queue "q%d"`, i), Settings: parse(text)})
	}
	return fact.Is(all)
}

func TestQueueAccounting(t *testing.T) {
	for _, test := range []struct {
		version           Version
		settings, cluster string
		accounting        fact.Of[bool]
		want              string
	}{
		{V2511, "DenyQos=low QOS=normal", "", no, "error queue-qos"},
		{V2505, "DenyQos=low", "", no, "warning queue-qos"},
		{V2511, "DenyQos=low", "", yes, ""},
		{V2511, "DenyQos=low", "", denied, "warning check-postponed"},
		{V2511, "AllowQos=ALL MaxTime=60", "", no, ""},
		{V2511, "AllowQos=?", "", denied, ""},
		{V2511, "TRESBillingWeights=CPU=1,GRES/gpu=2", "", no, "error setting-conflict"},
		{V2511, "TRESBillingWeights=CPU=1,GRES/gpu=2", "", yes, "warning setting-conflict"},
		{V2511, "TRESBillingWeights=CPU=1,GRES/gpu=2", "AccountingStorageTRES=gres/gpu", yes, ""},
		{V2511, "TRESBillingWeights=CPU=1,Mem=1G", "", denied, ""},
	} {
		var report rule.Report
		on(test.version).CheckQueueAccounting(&report, parse(test.settings), test.accounting, parse(test.cluster))
		ruletest.Expect(t, report, test.want)
	}
}

func TestClusterAccounting(t *testing.T) {
	settings := parse("AccountingStorageTRES=gres/gpu PriorityWeightTRES=GRES/gpu=10")
	for accounting, want := range map[fact.Of[bool]]string{no: "error setting-conflict", yes: ""} {
		var report rule.Report
		on(V2511).CheckClusterAccounting(&report, settings, accounting)
		ruletest.Expect(t, report, want)
	}
}

func TestFairShareWithoutAccounting(t *testing.T) {
	for version, want := range map[Version]string{V2411: "warning setting-conflict", V2605: ""} {
		var report rule.Report
		on(version).CheckClusterAccounting(&report, parse("PriorityFlags=NO_FAIR_TREE"), no)
		ruletest.Expect(t, report, want)
	}
}

func TestQueuesOnAClusterUpdate(t *testing.T) {
	for _, test := range []struct {
		from, to   Version
		accounting fact.Of[bool]
		queues     fact.Of[[]Queue]
		want, says string
	}{
		{V2505, V2511, no, queues("DenyQos=low", "MaxTime=60"), "error queue-qos", `slurm_version: [queue-qos] DenyQos of queue "q0"`},
		{V2505, V2605, yes, queues("AllowQos=High,normal QOS=low"), "warning queue-qos", "sacctmgr show qos high,low format=name"},
		{V2505, V2511, yes, queues("QOS=normal"), "", ""},
		{V2511, V2605, yes, queues("DenyQos=low"), "", ""},
		{V2411, V2505, yes, queues("DenyQos=low"), "", ""},
		{V2511, V2511, no, queues("DenyQos=low"), "error queue-qos", "accounting: [queue-qos]"},
		{V2511, V2511, no, queues("TRESBillingWeights=GRES/gpu=2"), "error setting-conflict", "accounting: "},
		{V2505, V2511, yes, fact.Lacking[[]Queue]("the read was denied"), "warning check-postponed", "queue-qos"},
	} {
		var report rule.Report
		on(test.to).CheckQueuesOnClusterUpdate(&report, test.from, test.accounting, test.queues)
		ruletest.Expect(t, report, test.want, test.says)
	}
}

func TestDefaultQueues(t *testing.T) {
	var two, one rule.Report
	on(V2511).CheckDefaultQueues(&two, queues("Default=YES", "Default=NO", "default=true"))
	ruletest.Expect(t, two, "warning queue-default", `queue "q0" and queue "q2"`)
	on(V2511).CheckDefaultQueues(&one, queues("Default=YES", "Default=NO", "Default=?", ""))
	ruletest.Expect(t, one, "")
}

func TestUltraServers(t *testing.T) {
	ultra := func(size int) Member {
		return Member{Name: "ultra", InstanceTypes: []string{"p6e-gb200.36xlarge"}, Size: size}
	}
	ordinary := Member{Name: "cfd", InstanceTypes: []string{hpc7a}, Size: 5}
	for _, test := range []struct {
		settings   string
		members    []Member
		want, says string
	}{
		{"", []Member{ultra(18), ordinary}, "error queue-ultraserver", "separate queues"},
		{"", []Member{ultra(18), {Name: "not known"}}, "", ""},
		{"", []Member{ultra(9), ultra(27)}, "error queue-ultraserver", "has 27"},
		{"", []Member{ultra(16), ultra(18)}, "error queue-ultraserver", ""},
		{"", []Member{ultra(36), ultra(9), ultra(0), ultra(9), ultra(18)}, "", ""},
		{"Topology=flat", []Member{ultra(18)}, "error queue-ultraserver", `slurm_settings["Topology"]`},
		{"Topology=flat", []Member{ordinary}, "", ""},
	} {
		var report rule.Report
		on(V2605).CheckUltraServers(&report, parse(test.settings), fact.Is(test.members))
		ruletest.Expect(t, report, test.want, test.says)
	}
}

func TestRollingUpgrade(t *testing.T) {
	const filter = "CliFilterPlugins=cli_filter/lua"
	for _, test := range []struct {
		from, to   Version
		level      Level
		custom     Custom
		running    fact.Of[bool]
		want, says string
	}{
		{V2505, V2511, LevelCluster, Custom{Slurm: parse("SchedulerParameters=requeue_delay=5")}, yes, "warning upgrade-rolling", "requeue_delay"},
		{V2505, V2511, LevelCluster, Custom{Slurm: parse("SchedulerParameters=requeue_delay=5")}, no, "", ""},
		{V2511, V2605, LevelCluster, Custom{Slurm: parse("SchedulerParameters=requeue_delay=5")}, denied, "", ""},
		{V2511, V2605, LevelCluster, Custom{Slurmdbd: parse("PurgeJobEnvAfter=1")}, denied, "warning check-postponed", "upgrade-rolling"},
		{V2505, V2605, LevelGroup, Custom{Slurm: parse("Sockets=2"), Gres: []Settings{parse("AutoDetect=full")}}, yes, "warning upgrade-rolling", "Sockets, AutoDetect = full"},
		{V2511, V2605, LevelQueue, Custom{Slurm: parse("Exclusive=NODE")}, yes, "warning upgrade-rolling", `slurm_settings["Exclusive"]`},
		{V2605, V2605, LevelQueue, Custom{Slurm: parse("Exclusive=NODE")}, yes, "", ""},
		{V2505, V2605, LevelCluster, Custom{Slurm: parse(filter)}, yes, "warning upgrade-rolling", "CLI filter"},
		{V2505, V2605, LevelCluster, Custom{Slurm: parse(filter)}, no, "", ""},
		{V2511, V2605, LevelCluster, Custom{Slurm: parse(filter)}, yes, "", ""},
	} {
		var report rule.Report
		on(test.to).CheckRollingUpgrade(&report, test.from, test.level, test.custom, func() fact.Of[bool] { return test.running })
		ruletest.Expect(t, report, test.want, test.says)
	}
}

// On an existing object an error stands only if the plan changes one of its rule's inputs.
func TestAnErrorStandsWhenAnyOfItsInputsChanges(t *testing.T) {
	var size, upgrade rule.Report
	on(V2511).CheckCluster(&size, Custom{Slurm: parse("MaxArraySize=300")}, fact.Is(256))
	node(t, p4d, V2605, "", allGPUs+" Cores=5").CheckUpgrade(&upgrade, V2511)
	var accounting rule.Report
	on(V2511).CheckQueuesOnClusterUpdate(&accounting, V2511, no, queues("QOS=a"))
	on(V2511).CheckClusterAccounting(&accounting, parse("AccountingStorageTRES=gres/gpu"), no)
	for argument, report := range map[string]rule.Report{"size": size, "slurm_version": upgrade, "accounting": accounting} {
		judged := rule.Policy{Changed: rule.Changes{argument: true}}.Judge("it", report)
		for i, finding := range report.Findings {
			if judged[i].Severity != finding.Severity {
				t.Errorf("%s is lowered when only %s changes", finding.Title(), argument)
			}
		}
	}
}
