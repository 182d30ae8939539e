package pcs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

var (
	templateContent = rule.Register(rule.Rule{
		ID: "template-content", Severity: rule.Error, Area: areaGroups, Inputs: []string{ArgTemplate, ArgSubnets, ArgAMI},
		Source: userGuide + "working-with_launch-templates_overview.html",
		FiresWhen: "The launch template does not exist or breaks a PCS rule: user data that is not MIME multipart, no AMI, no security " +
			"group or one given by name, EFA with several subnets, network interfaces that disagree with the group, Elastic GPUs " +
			"or accelerators. It warns of a core count, of several interfaces in a public subnet, and of a version that does not exist yet.",
	})
	templateMarket = rule.Register(rule.Rule{
		ID: "template-market", Severity: rule.Error, Area: areaGroups, Inputs: []string{ArgTemplate, ArgPurchaseOption},
		Source: userGuide + "capacity-blocks-configure-cng.html",
		FiresWhen: "The purchase option, the template's market type and its reservation target disagree. A targeted ordinary " +
			"reservation with `ONDEMAND` passes, and so does a parked group.",
	})
)

var (
	derivedTemplateName = regexp.MustCompile(`^(pcs-.*-do-not-delete|` + copyPrefix + `pcs_\w+)$`)
	headerLine          = regexp.MustCompile(`^([\w-]+:|[ \t])`)
	multipartHeader     = regexp.MustCompile(`(?is)(?:^|\n)content-type:\s*multipart/mixed.*?boundary="?([^"\n;]+)`)
)

func (f GroupFacts) checkTemplate(report *rule.Report) {
	template, known := f.Template.For(report, templateContent, templateMarket)
	if !known {
		return
	}
	fault := func(problem string) rule.Finding {
		return templateContent.At(rule.Attr(ArgTemplate), "The launch template of %s %s", f.Group.Label(), problem)
	}
	switch {
	case template.Missing == MissingVersion:
		report.Add(fault("has no such version").As(rule.Warning).
			Because("%s has no version %s yet. If this run adds it, refer to the template's latest_version.", template.Ref.ID, template.Ref.Version))
		return
	case template.Missing != "":
		report.Add(fault("does not exist").Because("EC2 has no %s in this account and region.", template.Ref.ID))
		return
	case derivedTemplateName.MatchString(template.Name):
		report.Add(fault("is a derived one").Because("%s was made from another template, and goes away with its group. Use the original.", template.Name))
		return
	}
	f.checkMarket(report, template)
	f.checkInterfaces(report, template, fault)

	if template.UserData != "" && !isMultipart(template.UserData) {
		report.Add(fault("has user data that is not MIME multipart").
			Because("PCS merges its own parts into the user data of %s. Start it with \"MIME-Version: 1.0\" and \"Content-Type: "+
				"multipart/mixed; boundary=...\", and make the script a text/x-shellscript part; the cloudinit_config data source does that.", template.Ref))
	}
	if template.AMI == "" && f.Group.AMI == fact.Is("") {
		report.Add(fault("names no AMI").Because("Set %s on the group, or an image in %s.", ArgAMI, template.Ref))
	}
	if template.HasElasticDevices {
		report.Add(fault("has an Elastic GPU or inference accelerator").Because("PCS rejects both. Remove it from %s.", template.Ref))
	}
	if template.CoreCount > 0 {
		report.Add(fault("sets a core count").As(rule.Warning).
			Because("%s asks for %d cores. How PCS treats that is not documented, and topology assumes all of the type's cores.", template.Ref, template.CoreCount))
	}
}

func isMultipart(userData string) bool {
	userData = strings.ReplaceAll(userData, "\r\n", "\n")
	var header strings.Builder
	for line := range strings.Lines(userData) {
		if !headerLine.MatchString(line) {
			break
		}
		header.WriteString(line)
	}
	match := multipartHeader.FindStringSubmatch(header.String())
	return match != nil && strings.Contains(strings.ToLower(header.String()), "mime-version:") && strings.Contains(userData, "--"+strings.TrimSpace(match[1]))
}

func (f GroupFacts) checkInterfaces(report *rule.Report, template Template, fault func(string) rule.Finding) {
	interfaces := template.Interfaces
	some := func(test func(Interface) bool) bool { return slices.ContainsFunc(interfaces, test) }
	switch {
	case len(template.SecurityGroupNames) > 0:
		report.Add(fault("gives security groups by name").Because("PCS takes ids only. Replace %s with ids.", strings.Join(template.SecurityGroupNames, ", ")))
	case len(interfaces) > 0 && len(template.SecurityGroupIDs) > 0:
		report.Add(fault("has security groups beside network interfaces").Because("Move the groups of %s into each interface.", template.Ref))
	case some(func(nic Interface) bool { return len(nic.SecurityGroupIDs) == 0 }):
		report.Add(fault("has a network interface with no security group").Because("Give each interface of %s its groups.", template.Ref))
	case len(interfaces) == 0 && len(template.SecurityGroupIDs) == 0:
		report.Add(fault("has no security group").Because("Add one to %s that lets the nodes reach the cluster.", template.Ref))
	}
	if len(interfaces) == 0 {
		return
	}
	if !some(func(nic Interface) bool { return nic.Device == 0 }) {
		report.Add(fault("has no primary network interface").Because("One interface of %s needs device index 0.", template.Ref))
	}
	if card, shared := sharedCard(interfaces); shared {
		report.Add(fault(fmt.Sprintf("uses network card %d twice", card)).Because("Give each interface of %s its own network card index.", template.Ref))
	}
	subnets, allKnown := f.Group.SubnetIDs.Values()
	stray := slices.IndexFunc(interfaces, func(nic Interface) bool { return nic.SubnetID != "" && !slices.Contains(subnets, nic.SubnetID) })
	switch {
	case len(f.Group.SubnetIDs) > 1 && some(func(nic Interface) bool { return strings.HasPrefix(nic.Type, "efa") }):
		report.Add(fault("uses EFA, and the group has several subnets").Because("EFA traffic cannot leave a subnet. Keep one entry in %s.", ArgSubnets))
	case allKnown && stray >= 0:
		report.Add(fault("names another subnet").
			Because("An interface of %s is in %s, and the group has %s. Make them agree.", template.Ref, interfaces[stray].SubnetID, strings.Join(subnets, ", ")))
	case len(interfaces) > 1 && slices.ContainsFunc(f.Subnets.Value, func(subnet Subnet) bool { return subnet.PublicIPs }):
		report.Add(fault("has several interfaces in a public subnet").As(rule.Warning).
			Because("EC2 gives such an instance no public address, so it may never reach PCS. Use a private subnet with a NAT gateway or a VPC endpoint."))
	}
}

// sharedCard lets an EFA-only device sit beside an ordinary one, as EC2 does.
func sharedCard(interfaces []Interface) (int, bool) {
	for i, nic := range interfaces {
		for _, earlier := range interfaces[:i] {
			if nic.Card == earlier.Card && (nic.Device == earlier.Device || (nic.Type == "efa-only") == (earlier.Type == "efa-only")) {
				return nic.Card, true
			}
		}
	}
	return 0, false
}

func (f GroupFacts) checkMarket(report *rule.Report, template Template) {
	option := f.Group.PurchaseOption.Value
	if !f.Group.PurchaseOption.Known {
		return
	}
	finding := templateMarket.At(rule.Attr(ArgTemplate), "The launch template of %s does not suit %s", f.Group.Label(), option)
	needed := map[PurchaseOption]string{CapacityBlock: MarketCapacityBlock, Interruptible: MarketInterruptible}[option]
	target := template.ReservationID + template.ReservationGroup
	switch {
	case option == CapacityBlock && template.MarketType == "" && target == "":
		// The group is parked until an association links it.
	case option == Spot && template.MarketType == "spot" && target == "":
		report.Add(finding.As(rule.Warning).Because("%s has the market type spot, which PCS does not document. The purchase option is enough.", template.Ref))
	case template.MarketType != needed && template.MarketType == "":
		report.Add(finding.Because("%s has no market type. Set its market type to %s, and target one reservation.", template.Ref, needed))
	case template.MarketType != needed:
		report.Add(finding.Because("%s has the market type %s. Remove that, or set %s to match.", template.Ref, template.MarketType, ArgPurchaseOption))
	case needed != "" && target == "", option == Interruptible && template.ReservationID == "":
		report.Add(finding.Because("%s has the market type %s but does not target a reservation by its id.", template.Ref, needed))
	case option == Spot && target != "":
		report.Add(finding.Because("%s targets %s, which Spot instances cannot use. Remove the target, or use ONDEMAND.", template.Ref, target))
	case option != CapacityBlock && template.ReservationID != "":
		f.checkTargetKind(report, finding, template)
	}
}

func (f GroupFacts) checkTargetKind(report *rule.Report, finding rule.Finding, template Template) {
	reservation, known := f.Targeted.For(report, templateMarket)
	switch {
	case !known:
	case reservation.Dead():
		report.Add(finding.Because("%s targets %s, which is %s. No node could launch.", template.Ref, reservation.ID, reservation.State))
	case reservation.IsBlock:
		report.Add(finding.Because("%s targets the Capacity Block %s. Set %s = %q and the market type %s.",
			template.Ref, reservation.ID, ArgPurchaseOption, CapacityBlock, MarketCapacityBlock))
	case reservation.Interruptible != (f.Group.PurchaseOption.Value == Interruptible):
		report.Add(finding.Because("%s targets %s. An interruptible reservation needs %s and the market type %s; an ordinary one needs ONDEMAND and none.",
			template.Ref, reservation.ID, Interruptible, MarketInterruptible))
	}
}
