package parallelcluster

import "github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"

const area = "Elastic waste"

var (
	launchPartial = rule.Register(rule.Rule{
		ID: "launch-partial", Severity: rule.Warning, Area: area,
		FiresWhen: "Part of a ParallelCluster job's nodes can still launch and bill: the strategy allows it, the head node's script is " +
			"not in place before 3.8, or a queue has several instance types with several subnets, several elastic compute resources, " +
			"or more than 500 elastic nodes in one.",
		Source: "aws/aws-parallelcluster-node, instance_manager.py and fleet_manager.py",
	})
	settingDenied = rule.Register(rule.Rule{
		ID: "setting-denied", Severity: rule.Error, Area: area,
		FiresWhen: "ParallelCluster refuses a custom Slurm setting at that level, or a setting in that release. " +
			"A `head_node_script_url` that the release has no use for is a warning.",
		Source: "aws/aws-parallelcluster, slurm_settings_validator.py and its changelog, up to 3.11",
	})
	blockCounts = rule.Register(rule.Rule{
		ID: "block-counts", Severity: rule.Error, Area: area,
		FiresWhen: "A ParallelCluster compute resource on a Capacity Block does not have `MinCount` = `MaxCount` > 0, or names no reservation.",
		Source:    "aws/aws-parallelcluster, cluster_validators.py, up to 3.11",
	})
	changeNeedsStop = rule.Register(rule.Rule{
		ID: "change-needs-stop", Severity: rule.Warning, Area: area,
		FiresWhen: "ParallelCluster applies a change from `previous_configuration` only with the compute fleet stopped, or not at all.",
		Source:    "aws/aws-parallelcluster, update_policy.py, up to 3.11",
	})
	tailSpreading = rule.Register(rule.Rule{
		ID: "tail-spreading", Severity: rule.Warning, Area: area,
		FiresWhen: "A ParallelCluster setting scatters small jobs: `CR_LLN`, `LLN`, exclusive allocation, or elastic nodes that fill before static ones.",
		Source:    "Slurm's slurm.conf manual",
	})
)

// checker reports lines of the given text, which is the one that the user can edit.
type checker struct {
	Request
	given, edited *document
	name          string
	report        *rule.Report
}

var inConfiguration = rule.Attr("configuration")
