package slurm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The forms of settings that have a syntax of their own.
var (
	partitionLimits   = form{wants: "ALL, ANY or NO", accepts: oneOf(slices.Concat(booleans, []string{"ALL", "ANY"})...).accepts, keywords: true}
	healthCheckStates = listOf("ALLOC", "ANY", "CYCLE", "IDLE", "MIXED", "NONDRAINED_IDLE", "REBOOT_ONLY", "START_ONLY").orAnything()
	priorityFlags     = listOf("ACCRUE_ALWAYS", "CALCULATE_RUNNING", "DEPTH_OBLIVIOUS", "FAIR_TREE", "INCR_ONLY", "MAX_TRES", "MAX_TRES_GRES",
		"NO_FAIR_TREE", "NO_NORMAL_ALL", "NO_NORMAL_ASSOC", "NO_NORMAL_PART", "NO_NORMAL_QOS", "NO_NORMAL_TRES", "SMALL_RELATIVE_TO_TIME").orAnything()
	privateData = matching("any of accounts, events, jobs, nodes, partitions, reservations, usage, users, separated by commas",
		`(?i)(((account|event|job|node|partition|reservation|user)s?|usage|all|cloud)(,|$))+`).orAnything()
	oversubscription = matching("NO, YES[:n], FORCE[:n] or EXCLUSIVE", `(?i)NO|EXCLUSIVE|(YES|FORCE)(:[1-9]\d*)?`).or(`(?i)(YES|FORCE):.*`)
	licenses         = matching("a comma-separated list of name:count", `([^\s,;:=|]+([:=]\d+)?([,;]+|$))+`).or(`([^\s,;:=|]+([:=]\d+)?([,;|]+|$))+`)

	queueOvertime = form{wants: "minutes up to 65533, or UNLIMITED", keywords: true, accepts: func(value string) bool {
		return decimal(0, 65533).accepts(value) || oneOf("UNLIMITED", "INFINITE").accepts(value)
	}}.orAnything()

	portRange = form{wants: "a range such as 60001-63000", accepts: func(value string) bool {
		from, to, _ := strings.Cut(value, "-")
		first, firstErr := strconv.ParseUint(from, 10, 16)
		last, lastErr := strconv.ParseUint(to, 10, 16)
		return firstErr == nil && lastErr == nil && first < last
	}}.orAnything()
)

// ON and CLUSTER are old words for SUSPEND and OFF.
var (
	preemptActions = []string{"CANCEL", "REQUEUE", "SUSPEND", "ON"}
	preemptModes   = slices.Concat(preemptActions, []string{"OFF", "CLUSTER"})

	preemptMode = form{
		wants:    "one of OFF, CANCEL, REQUEUE and SUSPEND,GANG, to which PRIORITY and either GANG or WITHIN may be added",
		keywords: true,
		accepts: func(value string) bool {
			return listOf(slices.Concat(preemptModes, []string{"GANG", "PRIORITY", "WITHIN"})...).accepts(value) && countOf(value, preemptModes...) <= 1 &&
				countOf(value, "GANG")*countOf(value, "WITHIN") == 0 && !oneOf("SUSPEND", "ON").accepts(value)
		},
	}
	queuePreemptMode = form{wants: "one of OFF, CANCEL, REQUEUE and SUSPEND, to which PRIORITY may be added", keywords: true, accepts: func(value string) bool {
		return listOf(slices.Concat(preemptModes, []string{"PRIORITY"})...).accepts(value) && countOf(value, preemptModes...) <= 1
	}}.orAnything()
)

var (
	selectionUnits   = []string{"CR_CPU", "CR_CPU_Memory", "CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory"}
	selectionOptions = []string{
		"CR_CORE_DEFAULT_DIST_BLOCK", "CR_LLN", "CR_NO_DIST_TOPO_BLOCK", "CR_ONE_TASK_PER_CORE", "CR_Pack_Nodes",
		"ENFORCE_BINDING_GRES", "LL_SHARED_GRES", "MULTIPLE_SHARING_GRES_PJ", "ONE_TASK_PER_SHARING_GRES",
	}

	clusterSelection = form{
		wants:    oneOf(selectionUnits...).wants + ", and then " + listOf(selectionOptions...).wants,
		keywords: true,
		accepts: func(value string) bool {
			return listOf(slices.Concat(selectionUnits, selectionOptions)...).accepts(value) && countOf(value, selectionUnits...) == 1
		},
	}
	// Slurm reads only the start of a queue's value.
	queueSelection = oneOf("CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory").or(`(?i)CR_(Core|Socket).*`)
)

var (
	bindUnits = []string{"Cores", "None", "Sockets", "Threads"}
	autobinds = []string{"Autobind=Cores", "Autobind=None", "Autobind=Sockets", "Autobind=Threads"}
	taskFlags = []string{"OOMKillStep", "SlurmdOffSpec", "SlurmdSpecOverride", "Verbose"}

	taskPluginOptions = form{
		wants:    "at most " + oneOf(bindUnits...).wants + ", at most one Autobind= with one of those, and " + listOf(taskFlags...).wants,
		keywords: true,
		accepts: func(value string) bool {
			return listOf(slices.Concat(bindUnits, autobinds, taskFlags)...).accepts(value) && countOf(value, bindUnits...) <= 1 && countOf(value, autobinds...) <= 1
		},
	}
)

const (
	builtInTRES = `cpu|mem|energy|node|billing|vmem|pages|fs/disk`
	anyTRES     = builtInTRES + `|(bb|fs|gres|ic|license)/[^\s,=]+`
	tresNames   = "CPU, Mem, Node, Energy, Billing, VMem, Pages, or a name after GRES/, License/, FS/, IC/ or BB/"
)

var (
	isBuiltInTRES = regexp.MustCompile(`(?i)^(` + builtInTRES + `)$`).MatchString

	tresList = matching("a comma-separated list of "+tresNames, `(?i)((`+anyTRES+`)(,+|$))+`)
	// Slurm reads a weight as far as it is a number, and then one letter as its unit.
	tresWeights = matching("a comma-separated list of TRES=weight, where a TRES is "+tresNames,
		`(?i)((`+anyTRES+`)=-?(\d+\.?\d*|\.\d+)(e-?\d+)?[KMGTP]?(,+|$))+`).or(`(?i)((` + anyTRES + `)=(-?[\d.]+(e-?\d+)?|-?[\d.]*[KMGTP][^,\s]*)(,+|$))+`)
)
