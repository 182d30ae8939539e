package awssim

import (
	"cmp"
	"strings"
)

// SecurityGroupSpec is a security group that a test has described. Any other well-formed id passes, in every VPC, and allows all traffic.
type SecurityGroupSpec struct {
	ID       string              `json:"id"`
	VPC      string              `json:"vpc"`
	Inbound  []SecurityGroupRule `json:"inbound"`
	Outbound []SecurityGroupRule `json:"outbound"`
	// Missing has EC2 say that there is no such group.
	Missing bool `json:"missing"`
}

// SecurityGroupRule allows traffic from or to one peer.
type SecurityGroupRule struct {
	// Port is a TCP port. Zero stands for all traffic.
	Port int `json:"port"`
	// Peer is "self", a security group's or prefix list's id, or an IPv4 range.
	Peer string `json:"peer"`
}

// AddSecurityGroup describes a group, or replaces the one with that id. Left empty, the id is made up and the VPC is VPC.
func (a *Account) AddSecurityGroup(group SecurityGroupSpec) SecurityGroupSpec {
	defer a.lock()()
	if group.ID == "" {
		group.ID = a.newEC2ID("sg")
	}
	group.VPC = cmp.Or(group.VPC, VPC)
	a.securityGroups = append(keep(a.securityGroups, func(other SecurityGroupSpec) bool { return other.ID != group.ID }), group)
	return group
}

func (a *Account) securityGroup(id string) SecurityGroupSpec {
	if group, described := find(a.securityGroups, func(group SecurityGroupSpec) bool { return group.ID == id }); described {
		return group
	}
	open := []SecurityGroupRule{{Peer: "self"}, {Peer: "0.0.0.0/0"}}
	return SecurityGroupSpec{ID: id, Inbound: open, Outbound: open, Missing: !strings.HasPrefix(id, "sg-")}
}

type securityGroupItem struct {
	ID       string           `xml:"groupId"`
	VPC      string           `xml:"vpcId,omitempty"`
	Inbound  []permissionItem `xml:"ipPermissions>item"`
	Outbound []permissionItem `xml:"ipPermissionsEgress>item"`
}

type permissionItem struct {
	Protocol    string   `xml:"ipProtocol"`
	FromPort    int      `xml:"fromPort,omitempty"`
	ToPort      int      `xml:"toPort,omitempty"`
	Groups      []peerID `xml:"groups>item"`
	Ranges      []peerID `xml:"ipRanges>item"`
	PrefixLists []peerID `xml:"prefixListIds>item"`
}

type peerID struct {
	Group      string `xml:"groupId,omitempty"`
	Range      string `xml:"cidrIp,omitempty"`
	PrefixList string `xml:"prefixListId,omitempty"`
}

func (g securityGroupItem) attributes() attributes {
	return attributes{"group-id": {g.ID}, "vpc-id": {g.VPC}}.withTags(nil)
}

func (g SecurityGroupSpec) item() securityGroupItem {
	permission := func(rule SecurityGroupRule) permissionItem {
		item := permissionItem{Protocol: "-1", FromPort: rule.Port, ToPort: rule.Port}
		if rule.Port > 0 {
			item.Protocol = "tcp"
		}
		switch {
		case rule.Peer == "self":
			item.Groups = []peerID{{Group: g.ID}}
		case strings.HasPrefix(rule.Peer, "sg-"):
			item.Groups = []peerID{{Group: rule.Peer}}
		case strings.HasPrefix(rule.Peer, "pl-"):
			item.PrefixLists = []peerID{{PrefixList: rule.Peer}}
		default:
			item.Ranges = []peerID{{Range: rule.Peer}}
		}
		return item
	}
	return securityGroupItem{g.ID, g.VPC, each(g.Inbound, permission), each(g.Outbound, permission)}
}

type securityGroupList struct {
	Items     []securityGroupItem `xml:"securityGroupInfo>item"`
	NextToken string              `xml:"nextToken,omitempty"`
}

func (a *Account) describeSecurityGroups(in queryRequest) (out securityGroupList, err error) {
	groups := each(in.list("GroupId"), a.securityGroup)
	if absent, found := find(groups, func(group SecurityGroupSpec) bool { return group.Missing || !a.visible(group.ID) }); found {
		return out, badRequest("InvalidGroup.NotFound", "The security group '%s' does not exist", absent.ID)
	}
	if len(groups) == 0 {
		groups = keep(a.securityGroups, func(group SecurityGroupSpec) bool { return !group.Missing })
	}
	out.Items, out.NextToken, err = describe(a, in, each(groups, SecurityGroupSpec.item), 5, 1000)
	return out, err
}
