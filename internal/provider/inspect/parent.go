package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// Parent is a cluster, group or queue as it will be after this run, as far as can be told.
type Parent struct {
	// Key addresses it in the ledger.
	Key pcs.Ref
	// Known means that Object, and Cluster or Group for those kinds, are filled.
	Known bool
	// Why says what kept it from being known.
	Why string
	// Missing means that the cloud does not have it, and no plan for it has been seen.
	Missing bool
	// Failed means that reading it was denied or failed.
	Failed bool

	Object  pcs.Object
	Cluster pcs.Cluster
	// Group is stated.
	Group pcs.Group

	// Planned means that a resource of this run manages it. The members below are set only then.
	Planned  bool
	Queue    pcs.Queue
	Creating bool
	// Replaces is the id of the object that this one takes the place of.
	Replaces string
	Changed  rule.Changes
	// Versions is the Slurm version that a cluster or group was planned with.
	Versions Versions
	// UpgradeChecked means that a cluster has reported what its upgrade does to its groups.
	UpgradeChecked bool

	retired bool
}

// Label is how messages refer to the parent.
func (p Parent) Label() string {
	if p.Known {
		return p.Object.Label()
	}
	return p.Key.Label()
}

// Cluster finds a cluster by name or id.
func (i *Inspector) Cluster(ctx context.Context, nameOrID string) Parent {
	key := pcs.ClusterRef(nameOrID)
	if planned, ok := i.Ledger.find(key); ok {
		return planned
	}
	if key.Pending() {
		return Parent{Key: key, Why: "the cluster is not known until apply"}
	}
	cluster, err := ask(ctx, i, func(client *awscloud.Client) (pcs.Cluster, error) { return client.Cluster(ctx, nameOrID) })
	if err != nil {
		return unknownParent(key, err)
	}
	return Parent{Key: pcs.ClusterRef(cluster.Name), Known: true, Object: cluster.Object, Cluster: cluster, Versions: certain(cluster.Version)}
}

// Child finds a group or queue of a cluster by name or id.
func (i *Inspector) Child(ctx context.Context, cluster Parent, kind pcs.Kind, nameOrID string) Parent {
	key := pcs.Ref{Kind: kind, Cluster: cluster.Key.Cluster, Child: nameOrID}
	if planned, ok := i.Ledger.find(key); ok {
		return planned
	}
	if key.Pending() || cluster.Creating {
		return Parent{Key: key, Creating: cluster.Creating, Why: fmt.Sprintf("the %s is not known until apply", kind)}
	}
	child := Parent{Known: true}
	_, err := ask(ctx, i, func(client *awscloud.Client) (held pcs.Group, err error) {
		if child.Object, err = client.Object(ctx, key); err == nil && kind == pcs.KindGroup {
			held, err = client.Group(ctx, key)
			child.Group = held.Stated()
		}
		return held, err
	})
	if err != nil {
		return unknownParent(key, err)
	}
	child.Key = withName(key, child.Object.Name)
	return child
}

// GroupClues help to find a group whose name is not known until apply.
type GroupClues struct {
	// OldID is the group that the resource has been attached to, if any.
	OldID         string
	InstanceTypes []string
}

// Target finds the object of any kind that a resource attaches to, with its tags, and its cluster.
func (i *Inspector) Target(ctx context.Context, ref pcs.Ref, clues GroupClues) (target, cluster Parent) {
	cluster = i.Cluster(ctx, ref.Cluster)
	if ref.Kind == pcs.KindGroup && ref.Child == fact.Pending {
		if group, found := i.Ledger.unnamedGroup(cluster.Key.Cluster, clues); found {
			return group, cluster
		}
	}
	if ref.Kind != pcs.KindCluster {
		return i.Child(ctx, cluster, ref.Kind, ref.Child), cluster
	}
	target = cluster
	if cluster.Known && !cluster.Planned {
		target.Object.Tags = i.Object(ctx, ref).Value.Tags
	}
	return target, cluster
}

func unknownParent(key pcs.Ref, err error) Parent {
	switch {
	case errors.Is(err, errNotAsked):
		return Parent{Key: key, Why: fmt.Sprintf("%s has not been planned before this, and the cloud cannot be asked", key.Label())}
	case errors.Is(err, awscloud.ErrNotFound):
		return Parent{Key: key, Missing: true, Why: fmt.Sprintf("%s does not exist and has not been planned before this, so check its name or refer to its resource", key.Label())}
	default:
		return Parent{Key: key, Failed: true, Why: err.Error()}
	}
}

// Same reports whether two spellings, each a name or an id, mean the existing
// object that ref addresses by ids. The error says why that could not be told.
func (i *Inspector) Same(ctx context.Context, ref pcs.Ref, before, after string) (bool, error) {
	id := cmp.Or(ref.Child, ref.Cluster)
	if after == before || after == id {
		return true, nil
	}
	// The name of an object that is being replaced means its replacement.
	if !pcs.IsID(before) || pcs.IsID(after) || after == fact.Pending || i.Ledger.Leaving(id) {
		return false, nil
	}
	object, err := ask(ctx, i, func(client *awscloud.Client) (pcs.Object, error) {
		if ref.Kind == pcs.KindCluster {
			cluster, err := client.Cluster(ctx, id)
			return cluster.Object, err
		}
		return client.Object(ctx, ref)
	})
	if errors.Is(err, awscloud.ErrNotFound) {
		return false, nil
	}
	return object.Name == after, err
}

// Versions is the Slurm version under which an object will run.
type Versions struct {
	fact.Of[slurm.Version]
	// AtApply lists the versions that apply may meet. A child that does not refer to its
	// cluster may be applied before an upgrade or after it, so only what they agree on can be planned.
	AtApply []slurm.Version
}

func certain(version slurm.Version) Versions {
	return Versions{Of: fact.Is(version), AtApply: []slurm.Version{version}}
}

// ClusterVersions is the version of a cluster that this run plans. From is zero for a new cluster, and to while it is not known.
func ClusterVersions(from, to slurm.Version) Versions {
	if !to.Known() {
		return Versions{AtApply: slurm.Eras}
	}
	versions := certain(to)
	if from.Known() && from != to {
		versions.AtApply = append(versions.AtApply, from)
	}
	return versions
}

// VersionClues is what a resource itself knows of its Slurm version.
type VersionClues struct {
	// Argument is its slurm_version, if set, and Pending is set if that is not known yet.
	Argument slurm.Version
	Pending  bool
	// Recorded is the version in its state, if any.
	Recorded slurm.Version
}

// Versions picks the version for a child of cluster. Via is the group in between, if any.
func (i *Inspector) Versions(report *rule.Report, name string, clues VersionClues, cluster, via Parent) Versions {
	inherited := cluster.Versions
	if via.Planned && via.Key.Kind == pcs.KindGroup && via.Versions.Known {
		inherited = via.Versions
	}
	switch {
	case clues.Pending:
		return Versions{AtApply: slurm.Eras}
	case clues.Argument.Known():
		// The cloud's version may be about to rise at another provider's hands, so only a lower one is surely wrong.
		if inherited.Known && (clues.Argument < inherited.Value || cluster.Planned && clues.Argument != inherited.Value) {
			report.Add(pcs.VersionMismatch(name, clues.Argument, inherited.Value))
			// An argument that an upgrade leaves behind changes nothing. ignore_changes = all makes one of the recorded version.
			if clues.Argument != clues.Recorded {
				return inherited
			}
		}
		return certain(max(clues.Argument, clues.Recorded))
	case inherited.Known || cluster.Planned:
		return inherited
	case clues.Recorded.Known():
		return certain(clues.Recorded)
	default:
		return Versions{Of: fact.Lacking[slurm.Version]("%s; `slurm_version` would supply the version", cluster.Why), AtApply: slurm.Eras}
	}
}

// TypeNames picks the instance types for a resource attached to a group. Argument is its instance_types, if set.
func TypeNames(report *rule.Report, name string, argument []string, group Parent) fact.Of[[]string] {
	stated, complete := fact.Settled(argument)
	actual, actualComplete := fact.Settled(group.Group.InstanceTypes)
	switch {
	case len(argument) > 0:
		// A group that is not planned here may be about to be replaced by another provider.
		if group.Planned && complete && actualComplete && !pcs.SameMembers(stated, actual) {
			report.Add(pcs.TypesMismatch(name, stated, actual))
			return fact.Is(actual)
		}
		return fact.Of[[]string]{Value: stated, Known: complete}
	case group.Known:
		return fact.Of[[]string]{Value: actual, Known: actualComplete}
	default:
		return fact.Lacking[[]string]("%s; `instance_types` would supply the types", group.Why)
	}
}

// TypesOf describes the types that TypeNames picked.
func (i *Inspector) TypesOf(ctx context.Context, names fact.Of[[]string]) pcs.InstanceTypes {
	types := i.Types(ctx, names.Value)
	types.Specs.Known, types.Specs.Why = types.Specs.Known && names.Known, names.Why
	return types
}
