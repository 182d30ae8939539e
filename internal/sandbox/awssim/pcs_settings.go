package awssim

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const settingsMember = "slurmConfiguration.slurmCustomSettings"

// An allowList is the settings of one level.
type allowList struct {
	member string
	names  []string
	// since holds the first Slurm version of a name, or of "Name=value".
	since map[string]string
	forms map[string]*regexp.Regexp
}

func form(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)^(` + pattern + `)$`) }

var (
	number   = form(`\+?(\d+|0x[\da-f]+)k?|UNLIMITED|INFINITE`)
	positive = form(`0*[1-9]\d*`)
	yesOrNo  = form(`YES|NO|TRUE|FALSE|UP|DOWN|1|0`)
	duration = form(`UNLIMITED|INFINITE|-1|(\d+-)?\d+(:\d+){0,2}`)
	anyText  = form(`[^\r\n]+`)
)

var groupSettings = allowList{
	member: settingsMember,
	names:  strings.Fields(`CpuSpecList Features Gres MemSpecLimit Parameters RealMemory Sockets Weight`),
	since:  map[string]string{"Parameters": "25.11", "Sockets": "25.11"},
	forms: map[string]*regexp.Regexp{
		"CpuSpecList": form(`\d+(-\d+)?(,\d+(-\d+)?)*`), "MemSpecLimit": number, "RealMemory": positive,
		"Parameters": form(`numa_node_as_socket|l3cache_as_socket`), "Sockets": positive, "Weight": number,
	},
}

var queueSettings = allowList{
	member: settingsMember,
	names: strings.Fields(`AllowAccounts AllowQos AllowQoS Default DefaultTime DenyAccounts DenyQos DenyQoS Exclusive
		ExclusiveUser GraceTime MaxTime OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode PriorityJobFactor
		PriorityTier QOS SelectTypeParameters Topology TRESBillingWeights`),
	since: map[string]string{
		"Exclusive": "26.05", "Topology": "26.05",
		"SelectTypeParameters=CR_Socket": "25.11", "SelectTypeParameters=CR_Socket_Memory": "25.11",
	},
	forms: map[string]*regexp.Regexp{
		"Default": yesOrNo, "ExclusiveUser": yesOrNo, "PowerDownOnIdle": yesOrNo,
		"DefaultTime": duration, "MaxTime": duration,
		"GraceTime": number, "PriorityJobFactor": number, "PriorityTier": number,
		"Exclusive":            form(`NO|NODE|USER|TOPO`),
		"OverSubscribe":        form(`NO|EXCLUSIVE|(YES|FORCE)(:\d+)?`),
		"OverTimeLimit":        number,
		"PreemptMode":          form(`(PRIORITY,)?(OFF|CANCEL|REQUEUE|SUSPEND)(,PRIORITY)?`),
		"SelectTypeParameters": form(`CR_(Core|Socket)(_Memory)?`),
		"Topology":             form(`network-tree|flat`),
	},
}

var clusterSettings = allowList{
	member: settingsMember,
	names: strings.Fields(`AccountingStorageEnforce AccountingStorageTRES AccountingStoreFlags AuthAltParameters
		CliFilterParameters CliFilterPlugins CommunicationParameters CompleteWait DefCpuPerGPU DefMemPerCPU EnforcePartLimits
		Epilog FairShareDampeningFactor FirstJobId HealthCheckInterval HealthCheckNodeState HealthCheckProgram JobRequeue KillWait
		LaunchParameters Licenses MaxArraySize MetricsType MinJobAge OverTimeLimit PreemptExemptTime PreemptMode
		PreemptParameters PreemptType PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags
		PriorityMaxAge PriorityUsageResetPeriod PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare
		PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PrivateData Prolog PrologFlags
		RequeueExit RequeueExitHold SchedulerParameters SelectTypeParameters SlurmctldParameters SrunPortRange TaskEpilog
		TaskPluginParam TaskProlog TrackWCKey UnkillableStepProgram UnkillableStepTimeout`),
	since: map[string]string{
		"CliFilterPlugins": "24.11", "MetricsType": "25.11",
		"CliFilterParameters=cli_filter_lua_path": "25.11", "SchedulerParameters=requeue_delay": "25.11",
		"HealthCheckNodeState=START_ONLY": "25.11", "HealthCheckNodeState=REBOOT_ONLY": "26.05",
		"SelectTypeParameters=CR_Socket": "25.11", "SelectTypeParameters=CR_Socket_Memory": "25.11",
	},
	forms: map[string]*regexp.Regexp{
		"CompleteWait": number, "DefCpuPerGPU": number, "DefMemPerCPU": number, "FirstJobId": number, "HealthCheckInterval": number, "KillWait": number,
		"MaxArraySize": number, "MinJobAge": number, "UnkillableStepTimeout": number,
		"AccountingStorageEnforce": form(`((associations|limits|qos|safe|nosteps|nojobs)(,|$))+`),
		"CliFilterPlugins":         form(`cli_filter/lua`),
		"JobRequeue":               form(`0|1`),
	},
}

var slurmdbdSettings = allowList{
	member: "slurmConfiguration.slurmdbdCustomSettings",
	names: strings.Fields(`AllowNoDefAcct AllResourcesAbsolute CommitDelay DefaultQOS MaxQueryTimeRange Parameters
		PrivateData PurgeEventAfter PurgeJobAfter PurgeJobEnvAfter PurgeJobScriptAfter PurgeResvAfter PurgeStepAfter
		PurgeSuspendAfter PurgeTXNAfter PurgeUsageAfter TrackWCKey`),
	since: map[string]string{"PurgeJobEnvAfter": "26.05", "PurgeJobScriptAfter": "26.05", "Parameters=PreserveCaseResource": "26.05"},
}

var cgroupSettings = allowList{
	member: "slurmConfiguration.cgroupCustomSettings",
	names: strings.Fields(`AllowedRAMSpace AllowedSwapSpace ConstrainCores ConstrainDevices ConstrainRAMSpace
		ConstrainSwapSpace IgnoreSystemd MaxRAMPercent MaxSwapPercent MinRAMSpace SignalChildrenProcesses`),
	forms: map[string]*regexp.Regexp{
		"ConstrainCores": yesOrNo, "ConstrainDevices": yesOrNo, "ConstrainRAMSpace": yesOrNo, "ConstrainSwapSpace": yesOrNo,
	},
}

func (a *Account) checkSettings(p *problems, list allowList, settings Settings, version string) {
	exact := a.plays(SettingNamesExact)
	for _, given := range slices.Sorted(maps.Keys(settings)) {
		name, allowed := find(list.names, func(name string) bool { return name == given || !exact && strings.EqualFold(name, given) })
		if !allowed {
			p.add(list.member, "%s is not a supported setting", given)
			continue
		}
		pattern, known := list.forms[name]
		if !known {
			pattern = anyText
		}
		p.require(pattern.MatchString(settings[given]), list.member, "%q is not a valid value for %s", settings[given], name)
		for _, feature := range slices.Sorted(maps.Keys(list.since)) {
			setting, option, _ := strings.Cut(feature, "=")
			if setting == name && (option == "" || settings.hasOption(name, option)) {
				p.require(version >= list.since[feature], list.member, "%s needs Slurm %s or later", feature, list.since[feature])
			}
		}
	}
}

func (p *problems) checkClusterClashes(c *Cluster) {
	s := c.Slurm.Settings
	if size, ok := s.number("MaxArraySize"); ok {
		p.require(size <= clusterSizes[c.Size].jobs, settingsMember, "MaxArraySize exceeds the jobs that a %s cluster tracks", c.Size)
	}
	if age, ok := s.number("MinJobAge"); ok {
		p.require(age >= 5, settingsMember, "MinJobAge must be at least 5")
	}
	if s.get("MetricsType") != "" {
		p.require(s.hasOption("CommunicationParameters", "enable_http") && s.get("PrivateData") == "",
			settingsMember, "MetricsType needs enable_http in CommunicationParameters, and no PrivateData")
	}
	p.require(!s.hasOption("HealthCheckNodeState", "REBOOT_ONLY") || !strings.Contains(s.get("HealthCheckNodeState"), ","),
		settingsMember, "REBOOT_ONLY must stand alone in HealthCheckNodeState")
	p.require(!s.hasOption("SchedulerParameters", "enable_job_state_cache") || c.Scheduler.Version < "26.05",
		settingsMember, "Slurm 26.05 does not support enable_job_state_cache")
	p.require(!s.hasOption("SlurmctldParameters", "enable_stepmgr") || s.get("PrologFlags") == "" || s.hasOption("PrologFlags", "Contain"),
		settingsMember, "enable_stepmgr needs Contain in PrologFlags")
}

func (a *Account) checkGroupSlurm(p *problems, slurm GroupSlurm, version string, types []InstanceType) {
	if idle := slurm.IdleSeconds; idle != nil {
		const field = "slurmConfiguration.scaleDownIdleTimeInSeconds"
		p.require(*idle == -1 || *idle >= 1 && *idle <= maxIdleSeconds, field, "must be -1, or from 1 to %d", maxIdleSeconds)
		p.require(version >= "25.11", field, "needs Slurm 25.11 or later")
	}
	s := slurm.Settings
	a.checkSettings(p, groupSettings, s, version)
	sockets, hasSockets := s.number("Sockets")
	p.require(hasSockets || !s.hasOption("Parameters", "l3cache_as_socket"), settingsMember, "l3cache_as_socket needs Sockets")
	if sockets > 0 && a.plays(SocketsChecked) {
		for _, t := range types {
			p.require(t.Cores%sockets == 0, settingsMember, "Sockets must divide the %d cores of %s", t.Cores, t.Name)
		}
	}
	if memory, ok := s.number("RealMemory"); ok {
		reserved, _ := s.number("MemSpecLimit")
		p.require(reserved < memory, settingsMember, "MemSpecLimit must be less than RealMemory")
	}
	p.checkGres(slurm.Gres, s.get("Gres"), version)
}

// or returns s, unless a request left it out.
func (s Settings) or(kept Settings) Settings {
	if s == nil {
		return kept
	}
	return s
}

func (s Settings) number(name string) (int, bool) {
	n, err := strconv.Atoi(s.get(name))
	return n, err == nil
}

// hasOption looks for an item, with or without a value, in a comma list.
func (s Settings) hasOption(name, option string) bool {
	return slices.ContainsFunc(strings.Split(s.get(name), ","), func(item string) bool {
		key, _, _ := strings.Cut(strings.TrimSpace(item), "=")
		return strings.EqualFold(key, option)
	})
}

func (a *Account) showSettings(s Settings) Settings {
	switch {
	case len(s) > 0:
		return s
	case a.plays(DefaultsShown):
		return Settings{}
	default:
		return nil
	}
}
