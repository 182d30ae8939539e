package tail

import (
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/sacct"
)

var (
	rowsSkipped = rule.Register(rule.Rule{
		ID: "export-rows-skipped", Severity: rule.Warning, Area: "Elastic waste",
		FiresWhen: "Jobs in an `sacct` export were left out because their times are of no use. Steps, repeats and " +
			"title lines are only counted, in `rows_skipped`.",
	})
	resourcesMissing = rule.Register(rule.Rule{
		ID: "export-resources", Severity: rule.Warning, Area: "Elastic waste",
		FiresWhen: "An `sacct` export does not seem to say what its jobs used: no GPUs on GPU nodes, no CPU counts, or " +
			"all of a node's memory for most small jobs.",
	})
	nodeSize = rule.Register(rule.Rule{
		ID: "export-node-size", Severity: rule.Warning, Area: "Elastic waste",
		FiresWhen: "Jobs in an `sacct` export took more of a node than the analysis's node has.",
	})
)

// Findings warns where the export and the set-up do not fit together. File names the export.
func (a *Analysis) Findings(file string) []rule.Finding {
	var findings []rule.Finding
	if skipped := a.Skipped[sacct.SkipBadTimes]; skipped.Rows > 0 {
		findings = append(findings, rowsSkipped.At(rule.Attr("jobs_file"), "%d job(s) in %s were left out", skipped.Rows, file).
			Because("They end before they start, or are over with no end time; job %s is one. "+
				"Export with TZ=UTC and the Elapsed column.", skipped.Example))
	}
	if node := a.Setup.Node; a.Oversized > 0 {
		findings = append(findings, nodeSize.At(nil, "%d of %d jobs in %s do not fit the node", a.Oversized, a.Ran, file).
			Because("The node has %d cores, %d GPUs and %d MiB (0 is not counted). The first is %s. "+
				"Such jobs count as filling their nodes.\n\nSet partitions to those of one node size, or correct node. "+
				"Where Slurm counts hardware threads as CPUs, give their number as node.cores.",
				node.Cores, node.GPUs, node.MemoryMiB, a.OversizedJob))
	}
	return append(findings, a.resourceFindings(file)...)
}

func (a *Analysis) resourceFindings(file string) []rule.Finding {
	var findings []rule.Finding
	at := rule.Attr("jobs_file")
	if a.Setup.Node.GPUs > 0 && a.WithGPUs == 0 {
		findings = append(findings, resourcesMissing.At(at, "No job in %s has a GPU", file).
			Because("The node has %d, but jobs are packed by cores and memory alone, which overstates the savings. "+
				"Export AllocTRES. It lists GPUs only while the cluster has AccountingStorageTRES = gres/gpu.", a.Setup.Node.GPUs))
	}
	if a.Sizeless > 0 {
		findings = append(findings, resourcesMissing.At(at, "%d job(s) in %s have no CPU count", a.Sizeless, file).
			Because("Each counts as one core on each of its nodes, which overstates the savings. Export NCPUS beside AllocTRES."))
	}
	if a.MemoryBound > a.Ran/2 {
		findings = append(findings, resourcesMissing.At(at, "Most jobs in %s hold a whole node's memory with few of its cores", file).
			Because("No two of them can share a node. If Slurm does not schedule by memory, set node.memory_mib = 0. "+
				"If it does, DefMemPerCPU gives jobs that ask for none a fair share."))
	}
	return findings
}
