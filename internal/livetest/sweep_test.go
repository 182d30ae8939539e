package livetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/hpc-tf/terraform-provider-hpc/internal/cloud/awscloud"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

// All that a test makes has runTag, whose value is the name of its cluster, which starts with namePrefix.
const (
	namePrefix = "tf-acc-"
	runTag     = "hpc-testacc"

	sweepTimeout = 2 * time.Hour
)

// TestAccLiveSweepAWS clears up after runs that were killed.
func TestAccLiveSweepAWS(t *testing.T) {
	for _, label := range openAccount(t).sweep(t, namePrefix) {
		t.Logf("removed %s", label)
	}
}

// sweep removes what the runs whose names have this prefix made, and says what that was.
func (a account) sweep(t *testing.T, prefix string) []string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), sweepTimeout)
	defer cancel()
	client, err := a.connector().Connect(ctx)
	if err != nil {
		t.Fatal(err)
	}
	clusters, err := client.List(ctx, pcs.KindCluster, "")
	if err != nil {
		t.Fatal(err)
	}

	s := sweeper{client: client, ec2: ec2.NewFromConfig(a.sdk)}
	var remaining []string
	for _, cluster := range clusters {
		if !strings.HasPrefix(cluster.Name, prefix) {
			continue
		}
		removed, err := s.removeCluster(ctx, cluster)
		if err != nil {
			t.Errorf("%s was not swept: %v", cluster.Label(), err)
		}
		if !removed {
			remaining = append(remaining, cluster.Name)
		}
	}
	if err := s.removeCopies(ctx, prefix, remaining); err != nil {
		t.Errorf("sweeping copies of launch templates: %v", err)
	}
	return s.swept
}

type sweeper struct {
	client *awscloud.Client
	ec2    *ec2.Client
	swept  []string
}

// removeCluster passes over a cluster that no test made, and touches nothing in one that holds somebody's own work.
func (s *sweeper) removeCluster(ctx context.Context, listed pcs.Object) (removed bool, err error) {
	cluster, err := s.client.Object(ctx, listed.Ref())
	if err != nil || cluster.Tags[runTag] != cluster.Name {
		return false, err
	}
	var objects []pcs.Object
	for _, kind := range []pcs.Kind{pcs.KindQueue, pcs.KindGroup} {
		children, err := s.client.List(ctx, kind, cluster.ID)
		if err != nil {
			return false, err
		}
		for _, child := range children {
			if child, err = s.client.Object(ctx, child.Ref()); err != nil {
				return false, err
			}
			if child.Tags[runTag] != cluster.Name {
				return false, fmt.Errorf("no test made its %s", child.Label())
			}
			objects = append(objects, child)
		}
	}
	for _, object := range append(objects, cluster) {
		if err := s.remove(ctx, object.Ref()); err != nil {
			return false, err
		}
		s.swept = append(s.swept, object.Label())
	}
	return true, nil
}

func (s *sweeper) remove(ctx context.Context, ref pcs.Ref) error {
	switch ref.Kind {
	case pcs.KindQueue:
		return s.client.DeleteQueue(ctx, ref)
	case pcs.KindGroup:
		return s.client.DeleteGroup(ctx, ref, false) // removeCopies goes by the tag
	default:
		return s.client.DeleteCluster(ctx, ref)
	}
}

// removeCopies spares those of the clusters that remain, whose groups may use them.
func (s *sweeper) removeCopies(ctx context.Context, prefix string, remaining []string) error {
	var copies []ec2types.LaunchTemplate
	pages := ec2.NewDescribeLaunchTemplatesPaginator(s.ec2, &ec2.DescribeLaunchTemplatesInput{
		Filters: []ec2types.Filter{{Name: new("tag:" + runTag), Values: []string{prefix + "*"}}},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		copies = append(copies, page.LaunchTemplates...)
	}
	for _, template := range copies {
		name := aws.ToString(template.LaunchTemplateName)
		inUse := slices.ContainsFunc(template.Tags, func(tag ec2types.Tag) bool {
			return aws.ToString(tag.Key) == runTag && slices.Contains(remaining, aws.ToString(tag.Value))
		})
		if inUse || !strings.HasPrefix(name, pcs.CopyName("")) {
			continue
		}
		if _, err := s.ec2.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: template.LaunchTemplateId}); err != nil {
			return err
		}
		s.swept = append(s.swept, fmt.Sprintf("launch template %q", name))
	}
	return nil
}
