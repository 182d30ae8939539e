package awscloud

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	pcsapi "github.com/aws/aws-sdk-go-v2/service/pcs"
	pcstypes "github.com/aws/aws-sdk-go-v2/service/pcs/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/slurm"
)

// Cluster reads a cluster, without its tags.
func (c *Client) Cluster(ctx context.Context, nameOrID string) (pcs.Cluster, error) {
	return c.clusters.get(ctx, nameOrID, func() (pcs.Cluster, error) { return c.fetchCluster(ctx, nameOrID) })
}

// TaggedCluster reads a cluster and its tags.
func (c *Client) TaggedCluster(ctx context.Context, ref pcs.Ref) (pcs.Cluster, error) {
	cluster, err := c.Cluster(ctx, ref.Cluster)
	if err == nil {
		cluster.Tags, err = c.cachedTags(ctx, cluster.Object)
	}
	return cluster, err
}

// CurrentCluster reads a cluster afresh, once any operation on it is over.
func (c *Client) CurrentCluster(ctx context.Context, nameOrID string) (cluster pcs.Cluster, err error) {
	err = poll(ctx, func() (err error) {
		if cluster, err = c.fetchCluster(ctx, nameOrID); err == nil && cluster.Status.Busy() {
			return notYetf("%s is %s", cluster.Label(), cluster.Status)
		}
		return err
	})
	return cluster, err
}

func (c *Client) fetchCluster(ctx context.Context, nameOrID string) (pcs.Cluster, error) {
	out, err := c.pcsReads.GetCluster(ctx, &pcsapi.GetClusterInput{ClusterIdentifier: &nameOrID})
	if err != nil {
		return pcs.Cluster{}, c.readError(ctx, pcs.ClusterRef(nameOrID), err)
	}
	return clusterFromAPI(out.Cluster)
}

func (c *Client) fetchTaggedCluster(ctx context.Context, id string) (pcs.Cluster, error) {
	cluster, err := c.fetchCluster(ctx, id)
	if err == nil {
		cluster.Tags, err = c.fetchTags(ctx, cluster.Object)
	}
	return cluster, err
}

// CreateCluster returns the cluster's Object as soon as it exists, also with an error.
func (c *Client) CreateCluster(ctx context.Context, wanted pcs.Cluster) (pcs.Object, error) {
	// PCS creates one cluster at a time in an account and region.
	release, err := c.lock(ctx, "the list of clusters")
	if err != nil {
		return pcs.Object{}, err
	}
	defer release()
	return c.create(ctx, wanted.Object, func(ctx context.Context) (pcs.Object, error) {
		out, err := c.pcs.CreateCluster(ctx, createClusterInput(wanted))
		if err != nil {
			return pcs.Object{}, err
		}
		made, err := clusterFromAPI(out.Cluster)
		return made.Object, err
	})
}

// UpdateCluster applies an edit to a fresh reading of a cluster.
func (c *Client) UpdateCluster(ctx context.Context, ref pcs.Ref, edit func(*pcs.Cluster) error) error {
	return c.exclusively(ctx, ref, func() error {
		held, err := c.fetchTaggedCluster(ctx, ref.Cluster)
		if err != nil {
			return err
		}
		next := held
		if err := edit(&next); err != nil {
			return err
		}
		if err := c.retagAround(ctx, held.Object, next.Tags, func() error { return c.stepCluster(ctx, held, next) }); err != nil {
			return err
		}
		result, err := c.fetchTaggedCluster(ctx, ref.Cluster)
		if err != nil {
			return err
		}
		return rolledBack(result.Object, len(result.StepsTo(next)) == 0)
	})
}

func (c *Client) stepCluster(ctx context.Context, held, next pcs.Cluster) error {
	steps := held.StepsTo(next)
	if len(steps) == 0 && failed(held.Status) {
		steps = []pcs.Cluster{next}
	}
	for _, step := range steps {
		if err := c.awaitActiveChildren(ctx, held.ID); err != nil {
			return err
		}
		err := c.update(ctx, held.Object, func() error {
			_, err := c.pcs.UpdateCluster(ctx, updateClusterInput(held, step))
			return err
		})
		if err != nil {
			return err
		}
		held = step
	}
	return nil
}

func (c *Client) awaitActiveChildren(ctx context.Context, clusterID string) error {
	return poll(ctx, func() error {
		objects, err := c.fetchNeighbours(ctx, clusterID)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(objects, isBusy); i >= 0 {
			return notYetf("%s is %s", objects[i].Label(), objects[i].Status)
		}
		for _, object := range objects {
			if object.Kind != pcs.KindCluster && failed(object.Status) {
				return fmt.Errorf("%s is %s, and PCS updates a cluster only while all its groups and queues are ACTIVE. "+
					"Repair or delete it first, with -target if need be", object.Label(), object.Status)
			}
		}
		return nil
	})
}

// DeleteCluster deletes a cluster, which must be empty.
func (c *Client) DeleteCluster(ctx context.Context, ref pcs.Ref) error {
	return c.remove(ctx, ref, nothingToPrepare, func() error {
		_, err := c.pcs.DeleteCluster(ctx, &pcsapi.DeleteClusterInput{ClusterIdentifier: &ref.Cluster})
		return err
	})
}

func clusterFromAPI(in *pcstypes.Cluster) (pcs.Cluster, error) {
	if in == nil || in.Id == nil || in.Scheduler == nil {
		return pcs.Cluster{}, errEmptyReply
	}
	version, err := slurm.ParseVersion(aws.ToString(in.Scheduler.Version))
	if err != nil {
		return pcs.Cluster{}, fmt.Errorf("reading cluster %s: %w", *in.Id, err)
	}
	network, config := orZero(in.Networking), orZero(in.SlurmConfiguration)
	cluster := pcs.Cluster{
		Object: pcs.Object{
			Kind: pcs.KindCluster, ID: *in.Id, ARN: aws.ToString(in.Arn), Name: aws.ToString(in.Name),
			Status: pcs.Status(in.Status), Errors: errorTexts(in.ErrorInfo),
			Custom: slurm.Custom{
				Slurm:    settingsFromAPI(config.SlurmCustomSettings),
				Slurmdbd: settingsFromAPI(config.SlurmdbdCustomSettings),
				Cgroup:   settingsFromAPI(config.CgroupCustomSettings),
			},
		},
		Size:             pcs.Size(in.Size),
		Version:          version,
		SubnetID:         cmp.Or(network.SubnetIds...),
		SecurityGroupIDs: network.SecurityGroupIds,
		NetworkType:      cmp.Or(string(network.NetworkType), pcs.DefaultNetworkType),
		Options: pcs.ClusterOptions{
			IdleSeconds:    cmp.Or(int(aws.ToInt32(config.ScaleDownIdleTimeInSeconds)), pcs.DefaultIdleSeconds),
			AccountingMode: cmp.Or(string(orZero(config.Accounting).Mode), pcs.ModeNone),
			PurgeDays:      pcs.KeepRecordsForever,
			RESTMode:       cmp.Or(string(orZero(config.SlurmRest).Mode), pcs.ModeNone),
		},
	}
	if cluster.Options.AccountingMode != pcs.ModeNone {
		cluster.Options.PurgeDays = cmp.Or(int(aws.ToInt32(config.Accounting.DefaultPurgeTimeInDays)), pcs.KeepRecordsForever)
	}
	authKey, jwtKey := orZero(config.AuthKey), orZero(orZero(config.JwtAuth).JwtKey)
	cluster.AuthKey = pcs.Secret{ARN: aws.ToString(authKey.SecretArn), Version: aws.ToString(authKey.SecretVersion)}
	cluster.JWTKey = pcs.Secret{ARN: aws.ToString(jwtKey.SecretArn), Version: aws.ToString(jwtKey.SecretVersion)}
	for _, endpoint := range in.Endpoints {
		cluster.Endpoints = append(cluster.Endpoints, pcs.Endpoint{
			Type: string(endpoint.Type), Port: aws.ToString(endpoint.Port), PrivateIP: aws.ToString(endpoint.PrivateIpAddress),
			PublicIP: aws.ToString(endpoint.PublicIpAddress), IPv6: aws.ToString(endpoint.Ipv6Address),
		})
	}
	slices.SortFunc(cluster.Endpoints, func(a, b pcs.Endpoint) int { return cmp.Compare(a.Type, b.Type) })
	return cluster, nil
}

func createClusterInput(cluster pcs.Cluster) *pcsapi.CreateClusterInput {
	blank := pcs.Cluster{Options: pcs.ClusterOptions{AccountingMode: pcs.ModeNone, RESTMode: pcs.ModeNone}}
	config := clusterConfiguration(blank, cluster)
	return &pcsapi.CreateClusterInput{
		ClusterName: &cluster.Name,
		Size:        pcstypes.Size(cluster.Size),
		Scheduler:   &pcstypes.SchedulerRequest{Type: pcstypes.SchedulerTypeSlurm, Version: aws.String(cluster.Version.String())},
		Networking: &pcstypes.NetworkingRequest{
			SubnetIds: []string{cluster.SubnetID}, SecurityGroupIds: cluster.SecurityGroupIDs, NetworkType: pcstypes.NetworkType(cluster.NetworkType),
		},
		SlurmConfiguration: &pcstypes.ClusterSlurmConfigurationRequest{
			ScaleDownIdleTimeInSeconds: config.ScaleDownIdleTimeInSeconds,
			SlurmCustomSettings:        config.SlurmCustomSettings,
			SlurmdbdCustomSettings:     config.SlurmdbdCustomSettings,
			CgroupCustomSettings:       config.CgroupCustomSettings,
			Accounting:                 accountingRequest(config.Accounting),
			SlurmRest:                  (*pcstypes.SlurmRestRequest)(config.SlurmRest),
		},
		Tags: nonEmpty(cluster.Tags),
	}
}

func accountingRequest(update *pcstypes.UpdateAccountingRequest) *pcstypes.AccountingRequest {
	if update == nil {
		return nil
	}
	return &pcstypes.AccountingRequest{Mode: update.Mode, DefaultPurgeTimeInDays: update.DefaultPurgeTimeInDays}
}

func updateClusterInput(held, next pcs.Cluster) *pcsapi.UpdateClusterInput {
	input := &pcsapi.UpdateClusterInput{ClusterIdentifier: &held.ID}
	if next.Version != held.Version {
		input.Scheduler = &pcstypes.UpdateSchedulerRequest{Version: aws.String(next.Version.String())}
	} else {
		input.SlurmConfiguration = clusterConfiguration(held, next)
	}
	return input
}

// clusterConfiguration restates every member in use, since whether PCS keeps those left out is not documented.
func clusterConfiguration(held, next pcs.Cluster) *pcstypes.UpdateClusterSlurmConfigurationRequest {
	config := &pcstypes.UpdateClusterSlurmConfigurationRequest{
		ScaleDownIdleTimeInSeconds: aws.Int32(count32(next.Options.IdleSeconds)),
		SlurmCustomSettings:        settingsToAPI[pcstypes.SlurmCustomSetting](slurm.LevelCluster, held.Custom.Slurm, next.Custom.Slurm),
		SlurmdbdCustomSettings:     settingsToAPI[pcstypes.SlurmdbdCustomSetting](slurm.LevelSlurmdbd, held.Custom.Slurmdbd, next.Custom.Slurmdbd),
		CgroupCustomSettings:       settingsToAPI[pcstypes.CgroupCustomSetting](slurm.LevelCgroup, held.Custom.Cgroup, next.Custom.Cgroup),
	}
	if mode := next.Options.AccountingMode; mode != pcs.ModeNone {
		config.Accounting = &pcstypes.UpdateAccountingRequest{
			Mode: pcstypes.AccountingMode(mode), DefaultPurgeTimeInDays: aws.Int32(count32(next.Options.PurgeDays)),
		}
	} else if held.Options.AccountingMode != pcs.ModeNone {
		config.Accounting = &pcstypes.UpdateAccountingRequest{Mode: pcstypes.AccountingModeNone}
	}
	if next.Options.RESTMode != pcs.ModeNone || held.Options.RESTMode != pcs.ModeNone {
		config.SlurmRest = &pcstypes.UpdateSlurmRestRequest{Mode: pcstypes.SlurmRestMode(next.Options.RESTMode)}
	}
	return config
}
