// Package parallelcluster edits and checks the configuration of an AWS ParallelCluster,
// so that a job's nodes launch together or not at all.
package parallelcluster

import (
	"cmp"
	_ "embed" // for the head node's script
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// The launch strategies, as ParallelCluster spells them.
const (
	AllOrNothing       = "all-or-nothing"
	GreedyAllOrNothing = "greedy-all-or-nothing"
	BestEffort         = "best-effort"
)

const (
	customSettings     = "CustomSlurmSettings"
	defaultIdleMinutes = 10
)

//go:embed all-or-nothing.sh
var headNodeScript string

// Request is a configuration and what it should say.
type Request struct {
	Configuration string
	// Previous is what the cluster runs now, or nil.
	Previous *string
	Version  Version
	Strategy string
	// IdleMinutes is nil to leave the configuration's own.
	IdleMinutes   *int
	SlurmSettings map[string]string
	// ScriptURL is where the user has put Result.HeadNodeScript.
	ScriptURL string
	// PolicyScriptURL is where the user has put a Slurm policy's install script.
	PolicyScriptURL string
	// PartitionSettings are that policy's, by queue.
	PartitionSettings map[string]map[string]string
	Queues            map[string]Queue
}

// Result is the edited configuration.
type Result struct {
	// Name tells this configuration from others in findings, since a file does not hold its cluster's name.
	Name     string
	Rendered string
	// HeadNodeScript is set for the releases that have no key for all-or-nothing launching.
	HeadNodeScript string
	// Changes lead to Rendered from the previous configuration or, without one, from the given one.
	Changes []Change
	// Notes are true of the configuration, and usually fine.
	Notes  []string
	Report rule.Report
}

// InputError is a text that cannot be read or edited.
type InputError struct {
	Argument string
	Err      error
}

func (e *InputError) Error() string { return e.Argument + ": " + e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// Patch changes no byte that it does not have to. Its errors are InputErrors.
func Patch(request Request) (*Result, error) {
	given, err := parse(request.Configuration)
	if err != nil {
		return nil, &InputError{"configuration", err}
	}
	if scheduler := given.root.get("Scheduling", "Scheduler"); scheduler.text() == "awsbatch" {
		return nil, &InputError{"configuration", fmt.Errorf("line %d: the scheduler is awsbatch, and only slurm has these settings", scheduler.line())}
	}
	var previous *document
	if request.Previous != nil {
		if previous, err = parse(*request.Previous); err != nil {
			return nil, &InputError{"previous_configuration", err}
		}
	}
	edited := *given
	if err := request.edit(&edited, previous); err != nil {
		return nil, err
	}
	if edited.root != given.root {
		edited.root.takeLines(given.root, 0)
	}

	result := &Result{Name: describe(given), Rendered: edited.text, Changes: changes(cmp.Or(previous, given), &edited, request.Version)}
	if request.needsScript() {
		result.HeadNodeScript = headNodeScript
	}
	c := checker{Request: request, given: given, edited: &edited, previous: previous, result: result}
	c.checkLaunches()
	c.checkSettings()
	c.checkCapacity()
	c.checkSpreading()
	c.checkPolicy()
	if previous != nil {
		c.checkChanges(result.Changes)
	}
	return result, nil
}

func (r Request) edit(d, previous *document) error {
	idleTime := []string{"Scheduling", "SlurmSettings", "ScaledownIdletime"}
	if err := errors.Join(r.setStrategy(d), d.setNumber(d.root, idleTime, r.IdleMinutes, defaultIdleMinutes),
		r.setSlurmSettings(d, r.holdsBackLua(previous)), d.addAction(onUpdated, r.PolicyScriptURL)); err != nil {
		return &InputError{"configuration", err}
	}
	if err := r.setQueues(d); err != nil {
		return &InputError{"queues", err}
	}
	if err := r.setPartitions(d); err != nil {
		return &InputError{"partition_settings", err}
	}
	return nil
}

func describe(d *document) string {
	if queues := queuesOf(d); len(queues) > 0 {
		return fmt.Sprintf("the cluster with queue %q", queues[0].get("Name").text())
	}
	return "the cluster"
}

func (r Request) needsScript() bool {
	return r.Version < sinceScalingStrategy && r.Strategy == AllOrNothing
}

func (r Request) setStrategy(d *document) error {
	if r.needsScript() {
		return d.addAction(onConfigured, r.ScriptURL)
	}
	if r.Version < sinceScalingStrategy || cmp.Or(d.root.get("Scheduling", "ScalingStrategy").text(), AllOrNothing) == r.Strategy {
		return nil
	}
	return d.set(d.root, []string{"Scheduling", "ScalingStrategy"}, r.Strategy)
}

func (r Request) setSlurmSettings(d *document, withoutLua bool) error {
	for _, name := range slices.Sorted(maps.Keys(r.SlurmSettings)) {
		if withoutLua && isLuaSetting(name, r.SlurmSettings[name]) {
			continue
		}
		text := withBuiltIns(d, name, r.SlurmSettings[name])
		from, keys := d.root, []string{"Scheduling", "SlurmSettings", customSettings, newItem, name}
		if existing := lastNamed(clusterSettings(d), name); existing != nil {
			if existing.text() == r.SlurmSettings[name] {
				continue
			}
			from, keys = existing, nil
		}
		if err := d.set(from, keys, text); err != nil {
			return err
		}
	}
	return nil
}

// withBuiltIns keeps the options that ParallelCluster relies on, since a custom value replaces its own.
func withBuiltIns(d *document, name, text string) string {
	var builtIn string
	switch {
	case strings.EqualFold(name, "SchedulerParameters") && !lists(text, "nohold_on_prolog_fail"):
		builtIn = "nohold_on_prolog_fail"
	case strings.EqualFold(name, "SelectTypeParameters") &&
		!lists(text, "CR_CPU", "CR_CPU_Memory", "CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory"):
		builtIn = "CR_CPU"
		if d.root.get("Scheduling", "SlurmSettings", "EnableMemoryBasedScheduling").isTrue() {
			builtIn = "CR_CPU_Memory"
		}
	default:
		return text
	}
	return strings.TrimSuffix(builtIn+","+text, ",")
}

// lists reports whether a comma-separated value has one of the options.
func lists(text string, options ...string) bool {
	return slices.ContainsFunc(strings.Split(text, ","), func(option string) bool { return containsFold(options, strings.TrimSpace(option)) })
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(candidate string) bool { return strings.EqualFold(candidate, name) })
}

// clusterSettings leaves out entries with several keys, which are node or partition lines.
func clusterSettings(d *document) []*value {
	var settings []*value
	for _, entry := range d.root.get("Scheduling", "SlurmSettings", customSettings).items() {
		if len(entry.children) == 1 {
			settings = append(settings, entry.children[0])
		}
	}
	return settings
}

func lastNamed(settings []*value, name string) *value {
	for _, setting := range slices.Backward(settings) {
		if strings.EqualFold(setting.name(), name) {
			return setting
		}
	}
	return nil
}

func queuesOf(d *document) []*value { return d.root.get("Scheduling", "SlurmQueues").items() }
