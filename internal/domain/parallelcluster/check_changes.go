package parallelcluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

func (c checker) checkChanges(all []Change) {
	at := rule.Attr("previous_configuration")
	needing := func(updates ...Update) []Change {
		return slices.DeleteFunc(slices.Clone(all), func(change Change) bool { return !slices.Contains(updates, change.Update) })
	}
	if refused := needing(UpdateNewCluster); len(refused) > 0 {
		fix := "It refuses this even with the compute fleet stopped. Undo it, or create a new cluster."
		if slices.ContainsFunc(refused, func(change Change) bool { return change.losesLustre }) {
			fix += fmt.Sprintf(" Do not force it: ParallelCluster warns that forcing a change of subnets deletes the managed FSx for Lustre "+
				"file system, which would lose the data on %q.", keptLustre(pair{c.previous.root, c.edited.root}))
		}
		c.result.Report.Add(changeNeedsNewCluster.At(at, "ParallelCluster cannot make this update to %s", c.result.Name).Because("%s\n\n%s", list(refused), fix))
	}
	if stopping := needing(UpdateStop, UpdateStopLoginNodes); len(stopping) > 0 {
		var needs, steps []string
		if len(needing(UpdateStop)) > 0 {
			needs = append(needs, "a stopped compute fleet")
			steps = append(steps, "Run `pcluster update-compute-fleet --status STOP_REQUESTED` first, which ends running jobs. "+
				"AWS's Terraform provider does not do it for you.")
		}
		if slices.ContainsFunc(stopping, func(change Change) bool { return change.StopsLoginNodes }) {
			needs = append(needs, "stopped login nodes")
			steps = append(steps, "Stop the login nodes first, with an update that only sets their Count to 0.")
		}
		c.result.Report.Add(changeNeedsStop.At(at, "The update of %s needs %s", c.result.Name, strings.Join(needs, " and ")).
			Because("%s\n\n%s", list(stopping), strings.Join(steps, " ")))
	}
}

func list(changes []Change) string {
	lines := make([]string, len(changes))
	for i, change := range changes {
		lines[i] = fmt.Sprintf("- %s: %s -> %s", change.Path, cmp.Or(change.From, "(none)"), cmp.Or(change.To, "(none)"))
	}
	return strings.Join(lines, "\n")
}
