package slurm

import (
	"math"
	"strings"
)

// Level is the place where a setting is made. Its value reads well after "belongs in".
type Level string

// The levels.
const (
	LevelGroup    Level = "a node group's slurm_settings"
	LevelQueue    Level = "a queue's slurm_settings"
	LevelCluster  Level = "a cluster's slurm_settings"
	LevelSlurmdbd Level = "a cluster's slurmdbd_settings"
	LevelCgroup   Level = "a cluster's cgroup_settings"
	LevelGres     Level = "a record of a node group's gres"
)

var catalogued = []Level{LevelGroup, LevelQueue, LevelCluster, LevelSlurmdbd, LevelCgroup, LevelGres}

// definition is one entry of an allow-list.
type definition struct {
	name string
	form form
	// since is the first version with the setting, or zero if none is documented.
	since Version
	// newOptions are the parts of the value that arrived later.
	newOptions map[string]Version
	// otherSpelling is found in some editions of AWS's guide.
	otherSpelling string
}

func (l Level) lookup(name string) (definition, bool) {
	for _, candidate := range allowLists[l] {
		if strings.EqualFold(candidate.name, name) {
			return candidate, true
		}
	}
	return definition{}, false
}

// Names lists what PCS allows at this level.
func (l Level) Names() []string {
	names := make([]string, len(allowLists[l]))
	for i, entry := range allowLists[l] {
		names[i] = entry.name
	}
	return names
}

// The values of Parameters.
const (
	numaAsSocket = "numa_node_as_socket"
	l3AsSocket   = "l3cache_as_socket"
)

// retiredOption must leave SchedulerParameters before an upgrade to retiredIn.
const (
	retiredOption = "enable_job_state_cache"
	retiredIn     = V2605
)

var (
	derivedNames  = []string{"CoresPerSocket", "CPUs", "ThreadsPerCore"}
	socketSelects = map[string]Version{"CR_Socket": V2511, "CR_Socket_Memory": V2511}
)

// allowLists follow the November 2026 edition of the PCS user guide. Where it
// gives no syntax, a form is only as strict as Slurm's manual makes certain.
var allowLists = map[Level][]definition{
	LevelGroup: {
		{name: "CpuSpecList", form: idList},
		{name: "Features", form: labels},
		{name: "Gres", form: gresList},
		{name: "MemSpecLimit", form: count},
		{name: "Parameters", form: listOf(numaAsSocket, l3AsSocket), since: V2511},
		{name: "RealMemory", form: integer(1, math.MaxUint32)},
		{name: "Sockets", form: integer(1, maxID), since: V2511},
		{name: "Weight", form: count},
	},
	LevelQueue: {
		{name: "AllowAccounts", form: labels},
		{name: "AllowQos", form: labels, otherSpelling: "AllowQoS"},
		{name: "Default", form: yesOrNo},
		{name: "DefaultTime", form: duration},
		{name: "DenyAccounts", form: labels},
		{name: "DenyQos", form: labels, otherSpelling: "DenyQoS"},
		{name: "Exclusive", form: oneOf("NO", "NODE", "USER", "TOPO"), since: V2605},
		{name: "ExclusiveUser", form: yesOrNo},
		{name: "GraceTime", form: count},
		{name: "MaxTime", form: duration},
		{name: "OverSubscribe", form: matching("NO, YES[:n], FORCE[:n] or EXCLUSIVE", `(?i)NO|EXCLUSIVE|(YES|FORCE)(:\d+)?`)},
		{name: "OverTimeLimit", form: overtime},
		{name: "PowerDownOnIdle", form: yesOrNo},
		{name: "PreemptMode", form: oneOf("OFF", "CANCEL", "REQUEUE", "SUSPEND")},
		{name: "PriorityJobFactor", form: integer(0, 65533)},
		{name: "PriorityTier", form: integer(0, 65533)},
		{name: "QOS", form: matching("one name", `[^,\s]+`)},
		{name: "SelectTypeParameters", form: oneOf("CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory"), newOptions: socketSelects},
		{name: "Topology", form: oneOf("network-tree", "flat"), since: V2605},
		{name: "TRESBillingWeights", form: matching("a comma-separated list of TRES=weight", `"?[^,=\s]+=[^,=\s]+(,[^,=\s]+=[^,=\s]+)*"?`)},
	},
	LevelCluster: {
		{name: "AccountingStorageEnforce", form: listOf("associations", "limits", "qos", "safe", "nosteps", "nojobs")},
		{name: "AccountingStorageTRES", form: labels},
		{name: "AccountingStoreFlags", form: labels},
		{name: "AuthAltParameters", form: anyText},
		{name: "CliFilterParameters", form: anyText, since: V2411, newOptions: map[string]Version{"cli_filter_lua_path": V2511}},
		{name: "CliFilterPlugins", form: oneOf("cli_filter/lua"), since: V2411},
		{name: "CommunicationParameters", form: anyText},
		{name: "DefMemPerCPU", form: count},
		{name: "EnforcePartLimits", form: oneOf("ALL", "ANY", "NO", "YES")},
		{name: "Epilog", form: program},
		{name: "FairShareDampeningFactor", form: count},
		{name: "FirstJobId", form: count},
		{name: "HealthCheckInterval", form: count},
		{name: "HealthCheckNodeState", form: labels, newOptions: map[string]Version{"START_ONLY": V2511, "REBOOT_ONLY": V2605}},
		{name: "HealthCheckProgram", form: program},
		{name: "JobRequeue", form: oneOf("0", "1")},
		{name: "KillWait", form: integer(0, 65533)},
		{name: "LaunchParameters", form: anyText},
		{name: "Licenses", form: labels},
		{name: "MaxArraySize", form: count},
		{name: "MetricsType", form: matching("a plugin such as metrics/openmetrics", `\S+`), since: V2511},
		{name: "MinJobAge", form: integer(5, math.MaxUint32)},
		{name: "OverTimeLimit", form: overtime},
		{name: "PreemptExemptTime", form: duration},
		{name: "PreemptMode", form: listOf("OFF", "CANCEL", "GANG", "REQUEUE", "SUSPEND", "PRIORITY", "WITHIN")},
		{name: "PreemptParameters", form: anyText},
		{name: "PreemptType", form: labels},
		{name: "PriorityCalcPeriod", form: duration},
		{name: "PriorityDecayHalfLife", form: duration},
		{name: "PriorityFavorSmall", form: boolean},
		{name: "PriorityFlags", form: labels},
		{name: "PriorityMaxAge", form: duration},
		{name: "PriorityUsageResetPeriod", form: oneOf("NONE", "NOW", "DAILY", "WEEKLY", "MONTHLY", "QUARTERLY", "YEARLY")},
		{name: "PriorityWeightAge", form: count},
		{name: "PriorityWeightAssoc", form: count},
		{name: "PriorityWeightFairshare", form: count},
		{name: "PriorityWeightJobSize", form: count},
		{name: "PriorityWeightPartition", form: count},
		{name: "PriorityWeightQOS", form: count},
		{name: "PriorityWeightTRES", form: labels},
		{name: "PrivateData", form: labels},
		{name: "Prolog", form: program},
		{name: "PrologFlags", form: labels},
		{name: "RequeueExit", form: idList},
		{name: "RequeueExitHold", form: idList},
		{name: "SchedulerParameters", form: anyText, newOptions: map[string]Version{"requeue_delay": V2511}},
		{name: "SelectTypeParameters", form: labels, newOptions: socketSelects},
		{name: "SlurmctldParameters", form: anyText},
		{name: "SrunPortRange", form: matching("a range such as 60001-63000", `\d+-\d+`)},
		{name: "TaskEpilog", form: program},
		{name: "TaskPluginParam", form: anyText},
		{name: "TaskProlog", form: program},
		{name: "TrackWCKey", form: boolean},
		{name: "UnkillableStepProgram", form: program},
		{name: "UnkillableStepTimeout", form: count},
	},
	LevelSlurmdbd: {
		{name: "AllowNoDefAcct", form: boolean},
		{name: "AllResourcesAbsolute", form: boolean},
		{name: "CommitDelay", form: count},
		{name: "DefaultQOS", form: labels},
		{name: "MaxQueryTimeRange", form: duration},
		{name: "Parameters", form: labels, newOptions: map[string]Version{"PreserveCaseResource": V2605}},
		{name: "PrivateData", form: labels},
		{name: "PurgeEventAfter", form: retention},
		{name: "PurgeJobAfter", form: retention},
		{name: "PurgeJobEnvAfter", form: retention, since: V2605},
		{name: "PurgeJobScriptAfter", form: retention, since: V2605},
		{name: "PurgeResvAfter", form: retention},
		{name: "PurgeStepAfter", form: retention},
		{name: "PurgeSuspendAfter", form: retention},
		{name: "PurgeTXNAfter", form: retention},
		{name: "PurgeUsageAfter", form: retention},
		{name: "TrackWCKey", form: boolean},
	},
	LevelCgroup: {
		{name: "AllowedRAMSpace", form: percentage},
		{name: "AllowedSwapSpace", form: percentage},
		{name: "ConstrainCores", form: boolean},
		{name: "ConstrainDevices", form: boolean},
		{name: "ConstrainRAMSpace", form: boolean},
		{name: "ConstrainSwapSpace", form: boolean},
		{name: "IgnoreSystemd", form: boolean},
		{name: "MaxRAMPercent", form: percentage},
		{name: "MaxSwapPercent", form: percentage},
		{name: "MinRAMSpace", form: count},
		{name: "SignalChildrenProcesses", form: boolean},
	},
	LevelGres: {
		{name: "AutoDetect", form: oneOf("nvml", "nvidia", "rsmi", "oneapi", "nrt", "full", "off"), since: V2511, newOptions: map[string]Version{"full": V2605}},
		{name: "Cores", form: idList},
		{name: "Count", form: matching("a whole number, with K, M, G, T or P after it if need be", amountPattern)},
		{name: "File", form: deviceList},
		{name: "Flags", form: listOf(gresFlags...), newOptions: map[string]Version{"env_uuid": V2605}},
		{name: "Links", form: matching("a comma-separated list of numbers, with -1 for the device itself", `(-1|\d+)(,(-1|\d+))*`)},
		{name: "MultipleFiles", form: deviceList},
		{name: "Name", form: matching("one name", `[^,:\s]+`)},
		{name: "Type", form: matching("one name", `[^,:\s]+`)},
	},
}
