package livetest

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/config"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/hpc-tf/terraform-provider-hpc/internal/acctest"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/pcs"
)

var (
	//go:embed testdata/stack.tf
	stack string
	//go:embed testdata/block-group.tf
	blockGroup string
	//go:embed testdata/association.tf
	association string
)

// scenario makes the steps for one cluster.
type scenario struct {
	t       *testing.T
	account account
	name    string
	inputs  map[string]string
}

// TestAccLivePCS uses one cluster for everything, since a cluster is slow to make and is paid for by the hour.
// After each apply, the framework also checks that the next plan is empty.
func TestAccLivePCS(t *testing.T) {
	account := openAccount(t)
	s := scenario{t: t, account: account, name: namePrefix + strings.ToLower(rand.Text()[:8]), inputs: map[string]string{
		"region":            account.sdk.Region,
		"subnet_id":         required(t, "SUBNET_ID"),
		"security_group_id": required(t, "SECURITY_GROUP_ID"),
		"template_id":       required(t, "LAUNCH_TEMPLATE_ID"),
		"template_version":  optional("LAUNCH_TEMPLATE_VERSION", "1"),
		"profile_arn":       required(t, "INSTANCE_PROFILE_ARN"),
		"instance_type":     optional("INSTANCE_TYPE", "c6i.xlarge"),
		"slurm_version":     optional("SLURM_VERSION", "25.11"),
	}}
	steps := s.stackSteps()
	if id := optional("BLOCK_ID", ""); id != "" {
		steps = append(steps, s.blockSteps(id)...)
	}

	t.Logf("the cluster is %s", s.name)
	t.Cleanup(func() {
		// After a destroy that worked, there is nothing to sweep.
		if swept := account.sweep(t, s.name); len(swept) > 0 {
			t.Errorf("the destroy left %s", strings.Join(swept, ", "))
		}
	})
	resource.Test(t, resource.TestCase{ProtoV6ProviderFactories: acctest.LiveFactories(t), Steps: steps})
}

func (s scenario) stackSteps() []resource.TestStep {
	const cluster, group, settings, queue = "hpc_cluster.test", "hpc_compute_node_group.cpu", "hpc_slurm_custom_settings.cpu", "hpc_queue.batch"
	change := s.apply(stack, true, s.holds("cpu", "ONDEMAND 0-2 map[Weight:20]"))
	for _, address := range []string{cluster, group, settings, queue} {
		change.ConfigPlanChecks.PreApply = append(change.ConfigPlanChecks.PreApply, plancheck.ExpectResourceAction(address, plancheck.ResourceActionUpdate))
	}
	return []resource.TestStep{
		s.apply(stack, false, s.holds("cpu", "ONDEMAND 0-1 map[Features:testacc Weight:10]")),
		change,
		s.imports(cluster, s.name),
		s.imports(group, s.name+"/cpu"),
		s.imports(settings, s.name+"/cpu"),
		s.imports(queue, s.name+"/batch"),
	}
}

// blockSteps link a group to a block that the account already has, and park it again.
func (s scenario) blockSteps(id string) []resource.TestStep {
	client, err := s.account.connector().Connect(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	block, err := client.Reservation(s.t.Context(), id)
	if err != nil {
		s.t.Fatal(err)
	}
	if !block.IsBlock || block.Dead() {
		s.t.Fatalf("%sBLOCK_ID must be a Capacity Block of this account that has not ended, and %s is not", variablePrefix, id)
	}
	s.inputs["block_id"], s.inputs["block_instance_type"] = id, block.InstanceType
	s.inputs["block_subnet_id"] = optional("BLOCK_SUBNET_ID", s.inputs["subnet_id"])
	return []resource.TestStep{
		s.apply(stack+blockGroup+association, true, s.holds("gpu", "CAPACITY_BLOCK 0-1 map[] "+id)),
		s.imports("hpc_capacity_block_association.gpu", s.name+"/gpu"),
		s.apply(stack+blockGroup, true, s.holds("gpu", "ONDEMAND 0-0 map[]")),
	}
}

func (s scenario) variables(changed bool) config.Variables {
	inputs := map[string]config.Variable{}
	for name, value := range s.inputs {
		inputs[name] = config.StringVariable(value)
	}
	return config.Variables{"account": config.MapVariable(inputs), "name": config.StringVariable(s.name), "changed": config.BoolVariable(changed)}
}

func (s scenario) apply(text string, changed bool, check resource.TestCheckFunc) resource.TestStep {
	return resource.TestStep{Config: text, ConfigVariables: s.variables(changed), Check: check}
}

func (s scenario) imports(address, id string) resource.TestStep {
	return resource.TestStep{ResourceName: address, ImportState: true, ImportStateId: id, ImportStateVerify: true, ConfigVariables: s.variables(true)}
}

// holds asks PCS, not the state, for a group's purchase option, counts, settings and block.
func (s scenario) holds(name, want string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		client, err := s.account.connector().Connect(s.t.Context())
		if err != nil {
			return err
		}
		group, err := client.Group(s.t.Context(), pcs.Ref{Kind: pcs.KindGroup, Cluster: s.name, Child: name})
		if err != nil {
			return err
		}
		got := strings.TrimSpace(fmt.Sprintf("%s %d-%d %v %s", group.PurchaseOption, group.Min, group.Max, group.Custom.Slurm, group.Copy.ReservationID))
		if got != want {
			return fmt.Errorf("PCS holds group %s as %q, want %q", name, got, want)
		}
		return nil
	}
}
