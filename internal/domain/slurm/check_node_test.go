package slurm

import (
	"strings"
	"testing"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule/ruletest"
)

const (
	hpc7a   = "hpc7a.96xlarge"
	hpc6a   = "hpc6a.48xlarge"
	p5      = "p5.48xlarge"
	allGPUs = "Name=gpu File=/dev/nvidia[0-7]"
)

// Each fault is followed by its nearest valid neighbour.
func TestNodeRules(t *testing.T) {
	tests := []struct {
		types          string
		version        Version
		settings, gres string
		want, says     string
	}{
		{hpc7a, V2511, "Socket=2", "", "error setting-unknown", `Did you mean "Sockets"?`},
		{hpc7a, V2511, "MaxTime=10", "", "error setting-scope", "a queue's slurm_settings"},
		{hpc7a, V2511, "AutoDetect=nvml", "", "error setting-scope", "gres"},
		{hpc7a, V2511, "CoresPerSocket=8 cpus=192 ThreadsPerCore=1", "", "error setting-derived, error setting-derived, error setting-derived", "Set Sockets"},
		{hpc7a, V2511, "Sockets=2", "", "", ""},

		{hpc7a, V2511, "Sockets=0 Weight=-1 Features=a,,b Gres=:1", "", "error setting-value, error setting-value, error setting-value, error setting-value", `slurm_settings["Sockets"]`},
		{hpc7a, V2511, "Sockets=two Parameters=l3cache_as_socket", "", "error setting-value", ""},
		{hpc7a, V2511, "Sockets=24 Parameters=l3cache_as_sockets", "", "error setting-value", ""},
		{hpc7a, V2511, "Parameters=config_overrides", "", "warning setting-value", "PCS may refuse"},
		{p5, V2511, "CpuSpecList=0,96", "", "error setting-value", "SMT off"},
		{p5, V2511, "CpuSpecList=0,94-95 Weight=0 Features=a,b", "", "", ""},

		{hpc7a, V2511, "Sockets=2 Parameters=numa_node_as_socket,l3cache_as_socket", "", "error setting-conflict", ""},
		{hpc7a, V2511, "RealMemory=1000 MemSpecLimit=1000", "", "error setting-conflict", ""},
		{hpc7a, V2511, "RealMemory=1000 MemSpecLimit=999", "", "", ""},

		{hpc7a, V2505, "Sockets=5", "", "error setting-version", "needs Slurm 25.11"},
		{p5, V2505, "", "AutoDetect=nvml", "error setting-version", ""},
		{p5, V2505, "", allGPUs, "warning setting-version", "may refuse"},
		{p5, V2511, "Sockets=2", "AutoDetect=full", "error setting-version", "26.05"},
		{p5, 2711, "Sockets=2", "AutoDetect=full", "", ""},
		{hpc7a, 0, "Sockets=2", "", "warning check-postponed", "setting-version: set `slurm_version`"},
		{hpc7a, 0, "Weight=2", "", "", ""},

		{hpc7a, V2511, "Sockets=5", "", "error sockets-divide", "hpc7a.96xlarge has 192 cores. Use Sockets = 2 (sockets and NUMA domains, 96 cores each), " +
			`or Sockets = 24 with Parameters = "l3cache_as_socket" (8 cores each).`},
		{p5, V2511, "Sockets=64", "", "error sockets-divide", "96 cores (not 192"},
		{hpc7a + " c6a.48xlarge", V2511, "Sockets=64", "", "error sockets-divide", "c6a.48xlarge"},
		{hpc7a, V2511, "Sockets=24 Parameters=l3cache_as_socket", "", "", ""},
		{hpc7a, V2511, "Sockets=? Parameters=l3cache_as_socket", "", "", ""},

		{hpc7a, V2511, "Parameters=l3cache_as_socket", "", "error l3cache-needs-sockets", "Sockets = 24"},
		{p5, V2605, "Parameters=l3cache_as_socket", "AutoDetect=nvml", "error l3cache-needs-sockets", ""},
		{hpc7a, V2605, "Parameters=numa_node_as_socket", "", "", ""},

		{p5, V2511, "", "AutoDetect=nvml", "error autodetect-needs-sockets", "INVALID_REG"},
		{"g6.48xlarge g5.48xlarge", V2605, "", "AutoDetect=nvml", "", ""},
		{p5, V2511, "Sockets=2", "AutoDetect=nvml", "", ""},
		{p5, V2605, "", "AutoDetect=nvml", "", ""},
		{p5, V2511, "", allGPUs + " AutoDetect=off", "", ""},
		{p5 + " p5e.48xlarge", V2605, "", "AutoDetect=nvml", "warning check-postponed", "`hardware`"},

		{hpc6a, V2511, "Sockets=4", "", "warning sockets-hardware", "numa_node_as_socket"},
		{hpc6a, V2605, "Sockets=4 Parameters=numa_node_as_socket", "", "", ""},
		{p5, V2511, "Sockets=4", "", "warning sockets-hardware", ""},
		{p5, V2511, "Sockets=4", "AutoDetect=nvml", "error sockets-hardware", "INVALID_REG"},
		{p5, V2605, "Sockets=4", "", "error sockets-hardware", "AutoDetect=full"},
		{p5, V2511, "Sockets=12 Parameters=l3cache_as_socket", "", "warning check-postponed", "L3 cache domains of p5.48xlarge"},

		{hpc6a + " hpc7a.48xlarge", V2605, "", "", "warning topology-unset", "hpc6a.48xlarge has 4, hpc7a.48xlarge has 2"},
		{hpc6a + " hpc7a.48xlarge", V2511, "", "", "", ""},
		{hpc6a + " hpc7a.48xlarge", V2605, "Sockets=2", "", "", ""},

		{hpc7a, V2511, "RealMemory=786433", "", "error memory-size", ""},
		{hpc7a, V2511, "RealMemory=747111", "", "warning memory-size", "at most 747110"},
		{hpc7a, V2511, "RealMemory=747110", "", "", ""},

		// PCS's five rejections.
		{p5, V2511, "", "AutoDetect=off", "error gres-record", "declares nothing"},
		{p5, V2511, "Gres=gpu:8", "Name=gpu", "error gres-record", "has no devices"},
		{p5, V2511, "Gres=gpu:0", "", "error gres-record", "no record declares"},
		{p5, V2511, "Gres=gpu:8", "Name=gpu File=/dev/nvidia[0-3]", "error gres-record", "Gres has 8, and the records declare 4"},
		{p5, V2511, "Gres=gpu:a100:8", allGPUs + " Type=h100", "error gres-record", "which no record has"},
		{p5, V2511, "Gres=gpu:h100:4", allGPUs + " Type=h100", "", ""},
		{p5, V2511, "Gres=gpu:a100:8", allGPUs, "", ""},
		{p5, V2511, "Gres=gpu:8,shard:999", allGPUs + ";Name=shard Count=64", "", ""},
		{p5, V2605, "Gres=gpu:1g.10gb:56", "AutoDetect=nvml", "", ""},
		{hpc7a, V2511, "Gres=scratch:no_consume:2K", "Name=scratch Count=2047", "error gres-record", ""},
		{hpc7a, V2511, "Gres=scratch:no_consume:2K", "Name=scratch Count=2048", "", ""},

		// Slurm's own rules, and the hardware.
		{p5, V2511, "", allGPUs + " NodeName=x", "error gres-record", "PCS supplies NodeName"},
		{p5, V2511, "", allGPUs + " MultipleFiles=/dev/a", "error gres-record", "both File"},
		{p5, V2511, "", allGPUs + " Count=4", "error gres-record", "File names 8"},
		{p5, V2511, "", allGPUs + " Flags=one_sharing,all_sharing", "error gres-record", "exclude"},
		{p5, V2605, "", "AutoDetect=nvml;AutoDetect=nvidia", "error gres-record", "second detector"},
		{p5, V2605, "", "AutoDetect=rsmi", "error gres-record", "AMD"},
		{hpc7a, V2605, "", "AutoDetect=nvml", "error gres-record", "has none"},
		{"g6f.large", V2605, "", "AutoDetect=nvml", "", ""},
		{"trn1.32xlarge", V2605, "", "AutoDetect=nrt", "", ""},
		{p5, V2605, "Gres=gpu:9", "AutoDetect=nvml", "error gres-record", "more GPUs than exist"},
		{p5, V2511, "", "Name=gpu File=/dev/nvidia[1-8]", "error gres-record", `gres[0]["File"]`},
		{p5, V2511, "", allGPUs + ";Name=gpu File=/dev/dri/card0", "error gres-record", "Record 2"},
		{p5, V2511, "", "Name=gpu File=/dev/nvidia[0-99999999]", "error gres-record", "device paths"},
		{p5, V2511, "Sockets=2", allGPUs + " Cores=96-191", "error gres-record", "cores 0 to 95"},
		{p5, V2511, "Sockets=2", allGPUs + " Cores=0-23", "error gres-record", "whole sockets"},
		{p5, V2511, "Sockets=2", "Name=gpu File=/dev/nvidia[0-3] Cores=0-47;Name=gpu File=/dev/nvidia[4,5],/dev/nvidia6 Cores=48-95", "", ""},
		{p5, V2511, "", allGPUs + " Links=-1,1", "error gres-record", "several devices"},
		{p5, V2511, "", "Name=gpu File=/dev/nvidia0 Links=-1,1", "error gres-record", "8 GPUs"},
		{p5, V2511, "", "Name=gpu File=/dev/nvidia0 Links=-1,1,1,1,1,1,1,1", "", ""},
		{hpc7a, V2511, "", "Name=scratch Count=1", "warning gres-record", "No job can request"},
		{hpc7a, V2511, "Gres=?", "Name=scratch Count=1", "", ""},
		{p5, V2511, "Gres=gpu:8", "Name=gpu File=?", "", ""},

		{p5, V2511, "Sockets=5 Wieght=1 RealMemory=9999999", "Name=gpu", "error sockets-divide, error setting-unknown, error memory-size, error gres-record", ""},
	}
	for _, test := range tests {
		t.Run(strings.Join([]string{test.types, test.version.String(), test.settings, test.gres}, " "), func(t *testing.T) {
			var report rule.Report
			node(t, test.types, test.version, test.settings, test.gres).Check(&report)
			ruletest.Expect(t, report, test.want, test.says)
		})
	}
}

func TestAValueCannotStartAnotherSetting(t *testing.T) {
	for _, value := range []string{"a Weight=1", "a\nWeight=1", "a\tb", ""} {
		n := node(t, hpc7a, V2511, "", "")
		n.Custom.Slurm["Features"] = value
		var report rule.Report
		n.Check(&report)
		ruletest.Expect(t, report, "error setting-value")
	}
}

func TestCheckFieldsLeavesTheOtherOwnersFaults(t *testing.T) {
	var report rule.Report
	node(t, p5, V2511, "Wieght=1", "AutoDetect=nvml").CheckFields(&report, []Field{FieldGres})
	ruletest.Expect(t, report, "error autodetect-needs-sockets")
}

func TestUpgradeOfAGroup(t *testing.T) {
	tests := []struct {
		types, settings, gres string
		want, says            string
	}{
		{hpc6a, "", "", "warning topology-changes", "96 x 1 becomes 4 x 24"},
		{hpc6a, "Sockets=2", "", "", ""},
		{p5, "Sockets=2", "", "warning topology-changes", "GPU autodetection turns on"},
		{p5, "Sockets=4", "", "error sockets-hardware, warning topology-changes", "cannot be undone"},
		{p5, "Sockets=4", allGPUs, "", ""},
		{hpc6a + " hpc7a.48xlarge", "", "", "warning topology-unset", ""},
	}
	for _, test := range tests {
		var report rule.Report
		node(t, test.types, V2605, test.settings, test.gres).CheckUpgrade(&report, V2511)
		ruletest.Expect(t, report, test.want, test.says)
	}
}

func TestSocketScheduling(t *testing.T) {
	for settings, want := range map[string]string{"": "warning socket-scheduling", "Sockets=2": ""} {
		var report rule.Report
		node(t, hpc7a, V2511, settings, "").CheckSocketScheduling(&report, "the queue")
		ruletest.Expect(t, report, want)
	}
}
