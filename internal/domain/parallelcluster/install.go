package parallelcluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

// The head node's actions. A cluster runs the first two when it is created, before and after Slurm starts.
// It runs the third at the end of each update, when Slurm has its new settings.
const (
	onStart      = "OnNodeStart"
	onConfigured = "OnNodeConfigured"
	onUpdated    = "OnNodeUpdated"
)

const submitPlugins = "JobSubmitPlugins"

func (d *document) action(name string) *value { return d.root.get("HeadNode", "CustomActions", name) }

func (d *document) runs(name, url string) bool {
	action := d.action(name)
	return url != "" && slices.ContainsFunc(slices.Concat(action.get("Sequence").items(), []*value{action}),
		func(step *value) bool { return step.get("Script").text() == url })
}

// addAction leaves another script in its place, and the checks then say what to do.
func (d *document) addAction(name, url string) error {
	action := d.action(name)
	switch {
	case url == "" || d.runs(name, url) || action.get("Script") != nil:
		return nil
	case len(action.get("Sequence").items()) > 0:
		return d.appendEntry(action.get("Sequence"), d.mapping("Script", url))
	}
	return d.set(d.root, []string{"HeadNode", "CustomActions", name, "Script"}, url)
}

func (d *document) loadsLua() bool {
	return lists(lastNamed(clusterSettings(d), submitPlugins).text(), "lua")
}

// holdsBackLua is true while the running cluster has yet to install the policy. An update gives Slurm its new settings
// before it runs OnNodeUpdated, and slurmctld does not start without the plugin's script.
func (r Request) holdsBackLua(previous *document) bool {
	return r.PolicyScriptURL != "" && previous != nil && !previous.loadsLua() &&
		!previous.runs(onUpdated, r.PolicyScriptURL) && !previous.runs(onStart, r.PolicyScriptURL)
}

func isLuaSetting(name, text string) bool {
	return strings.EqualFold(name, submitPlugins) && lists(text, "lua")
}

func (c checker) checkPolicy() {
	c.checkPolicyInstall()
	if url := c.PolicyScriptURL; url != "" && c.previous == nil && !c.given.runs(onStart, url) && !c.given.runs(onConfigured, url) {
		c.result.Notes = append(c.result.Notes, fmt.Sprintf("%s runs only in an update. For a new cluster to start with the policy, "+
			"make its script the head node's %s action too.", onUpdated, onStart))
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(c.PartitionSettings)) {
		if named(queuesOf(c.edited), name) == nil {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		c.result.Report.Add(policyInstall.At(rule.Attr("partition_settings"), "The policy routes jobs to queues that %s lacks", c.result.Name).
			Because("There is no queue %q, so Slurm would reject those jobs. Add them with queues, or in the configuration.", missing))
	}
}

func (c checker) checkPolicyInstall() {
	at, name := rule.Attr("policy_script_url"), c.result.Name
	asksForLua := slices.ContainsFunc(c.effectiveSettings(), func(s setting) bool { return isLuaSetting(s.name, s.text) })
	switch taken := c.given.action(onUpdated).get("Script"); {
	case c.PolicyScriptURL != "" && c.Version < sinceOnNodeUpdated:
		c.result.Report.Add(settingDenied.At(at, "ParallelCluster %s cannot run a script on the head node of %s in an update", c.Version, name).
			Because("%s came with %s. Remove policy_script_url, and run the script there by hand.", onUpdated, sinceOnNodeUpdated))
	case c.PolicyScriptURL != "" && !c.edited.runs(onUpdated, c.PolicyScriptURL):
		c.result.Report.Add(policyInstall.At(at, "The policy's script was not added to %s", name).
			Because("Line %d: %s already runs another script. Make that the first entry of a Sequence, and this one joins it.", taken.line(), onUpdated))
	case asksForLua && !c.edited.loadsLua():
		c.result.Report.Add(policyInstall.At(at, "Routing by time limit needs a second update of %s", name).
			Because("This update installs the policy, and leaves %s out: Slurm gets its new settings before the script runs, and would not "+
				"start. When it is done, give this rendered as previous_configuration, and update again.", submitPlugins))
	case asksForLua && !c.mayHaveLuaScript():
		c.result.Report.Add(policyInstall.At(rule.Attr("slurm_settings"), "Nothing installs job_submit.lua on the head node of %s", name).
			Because("%s has lua, and slurmctld does not start without that script. For a running cluster, set policy_script_url and "+
				"previous_configuration. For a new one, make the script the head node's %s action. If it is there already, turn this rule off.",
				submitPlugins, onStart))
	}
}

// mayHaveLuaScript gives the benefit of the doubt to any script or image that the head node gets before Slurm needs it.
func (c checker) mayHaveLuaScript() bool {
	head, actions := c.given, []string{onStart}
	switch {
	case c.previous != nil:
		head, actions = c.previous, []string{onStart, onConfigured, onUpdated}
	case c.PolicyScriptURL == "":
		actions = []string{onStart, onConfigured, onUpdated}
	}
	return head.loadsLua() || head.root.get("Image", "CustomAmi") != nil || head.root.get("HeadNode", "Image") != nil ||
		slices.ContainsFunc(actions, func(name string) bool { return !head.action(name).isNull() })
}

func (r Request) setPartitions(d *document) error {
	for _, name := range slices.Sorted(maps.Keys(r.PartitionSettings)) {
		if named(queuesOf(d), name) == nil {
			continue
		}
		// Slurm's default needs no line.
		settings := maps.Clone(r.PartitionSettings[name])
		maps.DeleteFunc(settings, func(key, text string) bool {
			return key == "MaxTime" && text == "UNLIMITED" && lastNamed(named(queuesOf(d), name).get(customSettings).items(), key) == nil
		})
		if err := (queueEditor{document: d, Queue: Queue{Settings: settings}, name: name}).apply(nil); err != nil {
			return fmt.Errorf("queue %q: %w", name, err)
		}
	}
	return nil
}
