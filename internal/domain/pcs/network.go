package pcs

import (
	"net/netip"
	"slices"
)

// Subnet is a VPC subnet. One that EC2 does not have is Missing, and has only an ID.
type Subnet struct {
	ID           string
	Missing      bool
	VPC          string
	Zone, ZoneID string
	PublicIPs    bool
	// Range is not valid for a subnet that has only IPv6.
	Range netip.Prefix
	// FreeAddresses is nil where EC2 does not tell.
	FreeAddresses *int
}

// SecurityGroup is a VPC security group. One that EC2 does not have is Missing, and has only an ID.
type SecurityGroup struct {
	ID                string
	Missing           bool
	VPC               string
	Inbound, Outbound []Permission
}

// Permission is one rule of a security group.
type Permission struct {
	// Protocol is "-1" for all traffic, which has no ports.
	Protocol         string
	FromPort, ToPort int
	Groups           []string
	Ranges           []netip.Prefix
	// Opaque means that it also names peers which cannot be compared with a subnet: a prefix list or an IPv6 range.
	Opaque bool
}

const allProtocols = "-1"

func (p Permission) coversTCP(port int) bool {
	return p.Protocol == allProtocols || (p.Protocol == "tcp" || p.Protocol == "6") && p.FromPort <= port && port <= p.ToPort
}

// Host is one end of a connection: a node or the controller.
type Host struct {
	Groups []SecurityGroup
	Subnet Subnet
}

// mayName reports whether a rule is not known to leave a host out.
func (p Permission) mayName(host Host) bool {
	return p.Opaque || slices.ContainsFunc(host.Groups, func(group SecurityGroup) bool { return slices.Contains(p.Groups, group.ID) }) ||
		slices.ContainsFunc(p.Ranges, func(allowed netip.Prefix) bool {
			return !host.Subnet.Range.IsValid() || allowed.Overlaps(host.Subnet.Range)
		})
}

func (h Host) accepts(from Host, port int) bool {
	return slices.ContainsFunc(h.Groups, func(group SecurityGroup) bool {
		return slices.ContainsFunc(group.Inbound, func(rule Permission) bool { return rule.coversTCP(port) && rule.mayName(from) })
	})
}

func (h Host) sends(port int, names func(Permission) bool) bool {
	return slices.ContainsFunc(h.Groups, func(group SecurityGroup) bool {
		return slices.ContainsFunc(group.Outbound, func(rule Permission) bool { return rule.coversTCP(port) && names(rule) })
	})
}

// carriesEFA reports whether the group allows all traffic from and to itself. A rule for an address range does not match EFA traffic.
func (g SecurityGroup) carriesEFA() bool {
	toItself := func(rule Permission) bool { return rule.Protocol == allProtocols && slices.Contains(rule.Groups, g.ID) }
	return slices.ContainsFunc(g.Inbound, toItself) && slices.ContainsFunc(g.Outbound, toItself)
}

// Gateway is where a subnet's default route leads.
type Gateway int

// The gateways.
const (
	NoGateway Gateway = iota
	NATGateway
	InternetGateway
	// OtherGateway is one behind which the provider cannot see: a transit gateway, a peering, an appliance, a VPN, or IPv6.
	OtherGateway
)

// RouteTable is what matters of one of a VPC's route tables.
type RouteTable struct {
	Main    bool
	Subnets []string
	Default Gateway
}

// GatewayOf goes by the subnet's own route table, or else by its VPC's main one.
func GatewayOf(subnet Subnet, tables []RouteTable) Gateway {
	// A VPC always has a main table. Where none shows, as in a shared subnet, nothing can be told.
	gateway := OtherGateway
	for _, table := range tables {
		if slices.Contains(table.Subnets, subnet.ID) {
			return table.Default
		}
		if table.Main {
			gateway = table.Default
		}
	}
	return gateway
}
