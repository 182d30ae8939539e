package faulttest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest/standin"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/awssim"
	"github.com/hpc-tf/terraform-provider-hpc/internal/sandbox/sim"
)

type (
	args   = standin.Arguments
	config = standin.Config
)

const (
	research = awssim.ResearchCluster

	mainCluster = "hpc_cluster.main"
	cfdGroup    = "hpc_compute_node_group.cfd"
	gpuGroup    = "hpc_compute_node_group.gpu"
	batchQueue  = "hpc_queue.batch"
	tuning      = "hpc_slurm_custom_settings.tuning"
	gpuLink     = "hpc_capacity_block_association.gpu"

	// The account has these besides its ready-made things. No configuration manages them.
	loginGroup     = "login"
	spareGroup     = "spare"
	debugQueue     = "debug"
	followingBlock = "cr-0a2b2c3d4e5f60718"
	blockTemplate  = "lt-0c1b2c3d4e5f60718"
)

func resource(address string, defaults args, overrides []args) config {
	for _, override := range overrides {
		maps.Copy(defaults, override)
	}
	return config{address: defaults}
}

func all(parts ...config) config {
	whole := config{}
	for _, part := range parts {
		maps.Copy(whole, part)
	}
	return whole
}

func cluster(overrides ...args) config {
	return resource(mainCluster, args{
		"name": "main", "size": "MEDIUM", "slurm_version": "25.11", "subnet_id": awssim.SubnetA, "security_group_ids": []string{awssim.SecurityGroup},
	}, overrides)
}

func group(overrides ...args) config {
	return resource(cfdGroup, args{
		"cluster": research, "name": "cfd", "instance_types": []string{"hpc7a.96xlarge"}, "subnet_ids": []string{awssim.SubnetA},
		"launch_template": template(awssim.BaseTemplate, 3), "iam_instance_profile_arn": awssim.NodeProfile, "max_instance_count": 16,
	}, overrides)
}

// blockGroup is 16 p5.48xlarge that say CAPACITY_BLOCK.
func blockGroup(overrides ...args) config {
	gpus := args{"name": "gpu", "instance_types": []string{"p5.48xlarge"}, "purchase_option": "CAPACITY_BLOCK"}
	return resource(gpuGroup, group(gpus)[cfdGroup], overrides)
}

// linked is blockGroup and its association.
func linked(block string, groupOverrides ...args) config {
	return all(blockGroup(groupOverrides...), resource(gpuLink, args{"capacity_reservation_id": block}, []args{of(gpuGroup)}))
}

func queue(overrides ...args) config {
	return resource(batchQueue, args{"cluster": research, "name": "batch", "compute_node_group_ids": []string{loginID}}, overrides)
}

func settings(layers ...args) config { return resource(tuning, args{"cluster": research}, layers) }

func of(address string) args {
	return args{"cluster": standin.Ref{Address: address, Attribute: "cluster"}, "compute_node_group": standin.Ref{Address: address, Attribute: "name"}}
}

func template(id string, version int) args { return args{"id": id, "version": strconv.Itoa(version)} }

func tags(key, value string) args { return args{"tags": args{key: value}} }

const (
	loginID = "pcs_login00001"
	spareID = "pcs_spare00001"
)

// A rig is a workspace and its own sandbox.
type rig struct {
	*standin.Workspace
	t     *testing.T
	cloud *acctest.Cloud
	aws   *awssim.Account
	// awsBlock is the provider's aws argument.
	awsBlock args
}

// newRig retries nothing. End of life is off, so that the calendar fails no test.
func newRig(t *testing.T, preset sim.Preset) *rig {
	cloud := acctest.Start(t)
	cloud.Behaviours.Use(preset)
	awsBlock := args{"max_retries": 0, "endpoints": args{"pcs": cloud.URL, "ec2": cloud.URL, "iam": cloud.URL, "sts": cloud.URL}}
	workspace := standin.New(t, args{"aws": awsBlock, "checks": args{"slurm-end-of-life": "off"}})
	return &rig{Workspace: workspace, t: t, cloud: cloud, aws: cloud.AWS, awsBlock: awsBlock}
}

func (r *rig) furnish() *rig {
	for _, g := range []struct{ name, id string }{{loginGroup, loginID}, {spareGroup, spareID}} {
		r.aws.AddGroup(research, g.name, func(added *awssim.Group) {
			added.ID, added.ARN = g.id, strings.Replace(added.ARN, added.ID, g.id, 1)
		})
	}
	r.aws.AddQueue(research, debugQueue, loginGroup)
	r.aws.AddReservation(awssim.Reservation{ID: followingBlock, Start: r.aws.Reservation(awssim.ActiveBlock).Start, End: r.aws.Reservation(awssim.NextBlock).End})
	id := r.aws.AddTemplate("on-a-block", awssim.BlockTemplateData(awssim.ActiveBlock, "p5.48xlarge"), awssim.BlockTemplateData(followingBlock, "p5.48xlarge"))
	r.aws.EditTemplate(id, func(added *awssim.Template) { added.ID = blockTemplate })
	return r
}

// eitherWay runs a test with all that AWS leaves undocumented going one way, and again the other.
func eitherWay(t *testing.T, name string, test func(*rig)) {
	for _, preset := range sim.Presets() {
		t.Run(name+"/"+string(preset), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, preset).furnish())
		})
	}
}

var ownerToken = regexp.MustCompile(`\b[a-z2-7]{26}\b`)

// inventory describes the account, without the ids and tokens that differ from run to run.
func (r *rig) inventory() []string {
	account := r.aws.Snapshot()
	var lines, names []string
	add := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	for _, c := range account.Clusters {
		add("cluster %s %s %v %s %v idle=%d", c.Name, c.Status, c.Tags, c.Scheduler.Version, c.Slurm.Settings, *c.Slurm.IdleSeconds)
	}
	for _, g := range account.Groups {
		if g.PurchaseOption == awssim.CapacityBlock && g.Tags["hpc:wanted-template"] == "" {
			// On a linked group this tag means nothing alone. A failed attempt to park it leaves one, until the next edit.
			delete(g.Tags, "hpc:wanted-counts")
		}
		if names = append(names, g.ID, g.Name); g.Status != awssim.Deleted {
			add("group %s %s %v %s %v %v %v %v on %s", g.Name, g.Status, g.Tags, g.PurchaseOption, g.Scaling, g.SubnetIDs,
				g.Slurm.Settings, g.Slurm.Gres, describeVersion(account, *g.Template))
		}
	}
	for _, q := range account.Queues {
		add("queue %s %s %v %v %v", q.Name, q.Status, q.Tags, slices.Sorted(slices.Values(q.GroupIDs)), q.Slurm.Settings)
	}
	for _, t := range account.Templates {
		add("template %s", t.Name)
	}
	byName := strings.NewReplacer(names...)
	for i, line := range lines {
		lines[i] = ownerToken.ReplaceAllString(byName.Replace(line), "TOKEN")
	}
	return slices.Sorted(slices.Values(lines))
}

func describeVersion(account awssim.Snapshot, ref awssim.TemplateRef) string {
	for _, t := range account.Templates {
		for _, version := range t.Versions {
			if t.ID == ref.ID && strconv.Itoa(version.Number) == ref.Version {
				return fmt.Sprint(t.Name, " ", version.Description, " ", version.Data)
			}
		}
	}
	return "a missing template"
}

func (r *rig) expectInventory(want []string) {
	r.t.Helper()
	if diff := cmp.Diff(want, r.inventory()); diff != "" {
		r.t.Errorf("the account (-want +got):\n%s", diff)
	}
}
