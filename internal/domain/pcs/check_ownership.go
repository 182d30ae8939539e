package pcs

import (
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

var (
	// SettingsOwner is exported so that a failed read can postpone it.
	SettingsOwner = rule.Register(rule.Rule{
		ID: "settings-owner", Severity: rule.Error, Area: "Slurm settings",
		FiresWhen: "One list of settings is set both inline and by `hpc_slurm_custom_settings`, or by two of those. " +
			"An owner that is only in the cloud may be on its way out, so the plan warns of it.",
	})
	factMismatch = rule.Register(rule.Rule{
		ID: "fact-mismatch", Severity: rule.Error, Area: "General",
		FiresWhen: "An explicit `slurm_version` or `instance_types` differs from the parent's. A version above the cloud's is " +
			"judged just before the write, since the same run may upgrade the cluster.",
	})
)

// SecondOwner reports a field that has another owner: OwnerInline, or an attached resource.
func SecondOwner(name string, field slurm.Field, owner string) rule.Finding {
	other := "an hpc_slurm_custom_settings resource"
	if owner == OwnerInline {
		other = "its own resource"
	}
	return SettingsOwner.At(field.Path(), "%s of %s would have two owners", field, name).
		Because("It is already set by %s. PCS replaces the whole list on each write, so the two would undo each other. "+
			"Set it in one place. The tag %s records the owner.", other, ownerTag(field))
}

// VersionMismatch reports a slurm_version argument that is not the cluster's.
func VersionMismatch(name string, desired, actual slurm.Version) rule.Finding {
	return factMismatch.At(rule.Attr(ArgVersion), "%s says Slurm %s, but its cluster has %s", name, desired, actual).
		Because("Correct %s, or remove it to use the cluster's. If the cluster was upgraded after this plan was saved, plan again.", ArgVersion)
}

// TypesMismatch reports an instance_types argument that is not the group's.
func TypesMismatch(name string, desired, actual []string) rule.Finding {
	return factMismatch.At(rule.Attr(ArgInstanceTypes), "%s has %s, not %s", name, strings.Join(actual, ", "), strings.Join(desired, ", ")).
		Because("Correct %s, or remove it to use the group's.", ArgInstanceTypes)
}
