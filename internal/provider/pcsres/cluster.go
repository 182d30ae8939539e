package pcsres

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/base"
	"github.com/hpc-tf/terraform-provider-hpc/internal/provider/inspect"
)

type clusterModel struct {
	objectModel
	Size             types.String `tfsdk:"size"`
	SlurmVersion     types.String `tfsdk:"slurm_version"`
	SubnetID         types.String `tfsdk:"subnet_id"`
	SecurityGroupIDs types.Set    `tfsdk:"security_group_ids"`
	NetworkType      types.String `tfsdk:"network_type"`
	IdleSeconds      types.Int64  `tfsdk:"scale_down_idle_seconds"`
	Accounting       types.Object `tfsdk:"accounting"`
	REST             types.Object `tfsdk:"slurm_rest"`
	SlurmSettings    types.Map    `tfsdk:"slurm_settings"`
	SlurmdbdSettings types.Map    `tfsdk:"slurmdbd_settings"`
	CgroupSettings   types.Map    `tfsdk:"cgroup_settings"`
	Endpoints        types.List   `tfsdk:"endpoints"`
	AuthKey          types.Object `tfsdk:"auth_key"`
	JWTKey           types.Object `tfsdk:"jwt_key"`
}

const purgeDays = "default_purge_time_in_days"

func (m *clusterModel) label() string { return pcs.KindCluster.Named(text(m.Name)) }

func (m *clusterModel) settings() customArguments {
	return customArguments{slurm: &m.SlurmSettings, slurmdbd: &m.SlurmdbdSettings, cgroup: &m.CgroupSettings}
}

func (m *clusterModel) stated() pcs.Cluster {
	return pcs.Cluster{
		Object: m.object(pcs.KindCluster, m.settings()), Size: pcs.Size(text(m.Size)), Version: version(m.SlurmVersion),
		SubnetID: text(m.SubnetID), SecurityGroupIDs: texts(m.SecurityGroupIDs), NetworkType: text(m.NetworkType),
		Options: pcs.ClusterOptions{
			IdleSeconds: count(m.IdleSeconds), AccountingMode: memberText(m.Accounting, "mode"),
			PurgeDays: count(member[types.Int64](m.Accounting, purgeDays)), RESTMode: memberText(m.REST, "mode"),
		},
	}
}

func (m *clusterModel) validate() diag.Diagnostics {
	cluster := m.stated()
	diags := base.Diagnostics(slurm.CheckDuplicates(m.label(), cluster.Custom))
	if cluster.Options.AccountingMode == pcs.ModeNone && cluster.Options.PurgeDays > 0 {
		diags.AddAttributeError(path.Root("accounting").AtName(purgeDays), m.label()+" keeps no accounting records to purge",
			`Set mode = "STANDARD", or remove `+purgeDays+".")
	}
	return diags
}

func (m *clusterModel) settle(_ context.Context, p *planning, config, prior *clusterModel) {
	m.settleTags(p)
	if prior == nil {
		m.settings().settleInline(config.settings(), customArguments{}, nil)
		return
	}
	m.settings().settleInline(config.settings(), prior.settings(), p.memory.Inline)
	p.memory.Old = predecessor{ID: prior.ID.ValueString(), Name: prior.Name.ValueString()}
	p.replaceIf(!m.Name.Equal(prior.Name), "name")
	p.replaceIf(!m.Size.Equal(prior.Size), "size")
	p.replaceIf(!m.SubnetID.Equal(prior.SubnetID), "subnet_id")
	p.replaceIf(!m.SecurityGroupIDs.Equal(prior.SecurityGroupIDs), "security_group_ids")
	p.replaceIf(!m.NetworkType.Equal(prior.NetworkType), "network_type")

	// An upgrade made elsewhere cannot be undone, and must not block the plans of a configuration that was applied.
	if stated, actual := version(m.SlurmVersion), version(prior.SlurmVersion); stated.Before(actual) && text(m.SlurmVersion) == p.memory.AppliedVersion && len(p.replace) == 0 {
		m.SlurmVersion = prior.SlurmVersion
		slurm.CheckUpgradedElsewhere(&p.report, m.label(), stated, actual)
	}
}

func (m *clusterModel) check(ctx context.Context, p *planning, config, prior *clusterModel) {
	cluster := m.stated()
	cluster.Object = m.project(ctx, p, cluster.Object, m.settings(), config.settings())
	var from slurm.Version
	if prior != nil {
		from = version(prior.SlurmVersion)
	}
	entry := p.entry(inspect.Parent{}, cluster.Object)
	entry.Key, entry.Cluster, entry.Versions = pcs.ClusterRef(cluster.Name), cluster, inspect.ClusterVersions(from, cluster.Version)

	if p.touches("subnet_id") {
		p.CheckControllerSubnet(ctx, &p.report, cluster)
	}
	if cluster.Version.Known() {
		slurm.CheckRelease(&p.report, m.label(), cluster.Version)
		slurm.CheckEndOfLife(&p.report, m.label(), cluster.Version, p.Now(ctx))
	}
	upgrading := from.Known() && cluster.Version.Known() && cluster.Version != from
	if upgrading && slurm.CheckUpgradePath(&p.report, m.label(), from, cluster.Version) {
		entry.UpgradeChecked = p.CheckUpgrade(ctx, &p.report, entry, from)
	}
	p.Record(ctx, &p.report, inspect.Parent{}, entry)

	// An upgrade runs before any change to attached settings, so it must suit them as they are.
	if !upgrading {
		cluster.Custom = ownSettings(cluster.Object)
	}
	cluster.CheckSettings(&p.report, entry.Versions.Of)
	if p.touches(string(slurm.FieldSlurm)) {
		p.CheckClusterSockets(ctx, &p.report, entry, cluster.Custom.Slurm)
	}
}

func (m *clusterModel) expectUpdate(changed rule.Changes) {
	m.objectModel.expectUpdate(changed)
	if changed.Any("accounting", "slurm_rest", pcs.ArgVersion) {
		m.Endpoints, m.JWTKey = types.ListUnknown(endpointType), types.ObjectUnknown(secretType.AttrTypes)
	}
}

func (*clusterModel) checkDestroy(context.Context, *planning) {}

func (m *clusterModel) locate(object pcs.Object) { m.record(object) }

func (m *clusterModel) refresh(ctx context.Context, r *reading) error {
	cluster, err := r.client.TaggedCluster(ctx, m.stated().Ref())
	if err != nil {
		return err
	}
	m.showCluster(cluster, r.memory.Adopting)
	m.refreshObject(r, cluster.Object, m.settings())
	if r.memory.Adopting {
		r.memory.AppliedVersion = cluster.Version.String()
	}
	return nil
}

func (m *clusterModel) showCluster(cluster pcs.Cluster, adopting bool) {
	m.Size, m.SlurmVersion = types.StringValue(string(cluster.Size)), types.StringValue(cluster.Version.String())
	m.SubnetID, m.NetworkType = types.StringValue(cluster.SubnetID), types.StringValue(cluster.NetworkType)
	// Groups that PCS chose by itself must not force a replacement.
	if len(cluster.SecurityGroupIDs) > 0 && (adopting || !m.SecurityGroupIDs.IsNull()) {
		m.SecurityGroupIDs = base.SetOf(cluster.SecurityGroupIDs)
	}
	m.IdleSeconds = number(cluster.Options.IdleSeconds)
	m.Accounting, m.REST = accountingValue(cluster.Options.AccountingMode, cluster.Options.PurgeDays), restValue(cluster.Options.RESTMode)
	m.AuthKey, m.JWTKey = secretValue(cluster.AuthKey), secretValue(cluster.JWTKey)
	m.Endpoints = listOf(endpointType, cluster.Endpoints, func(endpoint pcs.Endpoint) attr.Value {
		return objectOf(endpointType, map[string]attr.Value{
			"type": types.StringValue(endpoint.Type), "port": types.StringValue(endpoint.Port), "private_ip_address": base.StringOrNull(endpoint.PrivateIP),
			"public_ip_address": base.StringOrNull(endpoint.PublicIP), "ipv6_address": base.StringOrNull(endpoint.IPv6),
		})
	})
}

func accountingValue(mode string, days int) types.Object {
	return objectOf(accountingType, map[string]attr.Value{"mode": types.StringValue(mode), purgeDays: number(days)})
}

func restValue(mode string) types.Object {
	return objectOf(restType, map[string]attr.Value{"mode": types.StringValue(mode)})
}

func secretValue(secret pcs.Secret) types.Object {
	if secret.ARN == "" {
		return types.ObjectNull(secretType.AttrTypes)
	}
	return objectOf(secretType, map[string]attr.Value{"secret_arn": types.StringValue(secret.ARN), "secret_version": types.StringValue(secret.Version)})
}

func (m *clusterModel) create(ctx context.Context, w *writing, config *clusterModel) error {
	cluster := m.stated()
	defer w.Ledger.Applied(pcs.ClusterRef(cluster.Name), "")
	if err := m.writeObject(w, &cluster.Object, m.settings(), config.settings()); err != nil {
		return err
	}
	w.memory.AppliedVersion = text(config.SlurmVersion)
	made, err := w.client.CreateCluster(ctx, cluster)
	if made.ID != "" {
		m.locate(made)
	}
	return err
}

func (m *clusterModel) update(ctx context.Context, w *writing, config, _ *clusterModel) error {
	planned := m.stated()
	defer w.Ledger.Applied(pcs.ClusterRef(planned.Name), "")
	w.memory.AppliedVersion = text(config.SlurmVersion)
	return w.client.UpdateCluster(ctx, planned.Ref(), func(cluster *pcs.Cluster) error {
		if cluster.Options = planned.Options; w.changed[pcs.ArgVersion] {
			cluster.Version = planned.Version
		}
		return m.writeObject(w, &cluster.Object, m.settings(), config.settings())
	})
}

func (m *clusterModel) delete(ctx context.Context, w *writing) error {
	return w.client.DeleteCluster(ctx, m.stated().Ref())
}
