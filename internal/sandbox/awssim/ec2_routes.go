package awssim

import (
	"cmp"
	"slices"
)

// Where a subnet's default route leads.
const (
	RouteNAT      = "nat"
	RouteInternet = "internet"
	RouteTransit  = "transit"
	RouteNone     = "none"
)

type routeTableItem struct {
	ID           string            `xml:"routeTableId"`
	VPC          string            `xml:"vpcId"`
	Routes       []routeItem       `xml:"routeSet>item"`
	Associations []associationItem `xml:"associationSet>item"`
}

type routeItem struct {
	Destination string `xml:"destinationCidrBlock"`
	Gateway     string `xml:"gatewayId,omitempty"`
	NAT         string `xml:"natGatewayId,omitempty"`
	Transit     string `xml:"transitGatewayId,omitempty"`
	State       string `xml:"state"`
}

type associationItem struct {
	Main   bool   `xml:"main"`
	Subnet string `xml:"subnetId,omitempty"`
}

func (t routeTableItem) attributes() attributes {
	return attributes{"vpc-id": {t.VPC}, "association.subnet-id": each(t.Associations, func(a associationItem) string { return a.Subnet })}.withTags(nil)
}

func routeTable(owner, vpc, route string, association associationItem) routeTableItem {
	const anywhere, suffix = "0.0.0.0/0", "-0a1b2c3d4e5f60718"
	routes := map[string][]routeItem{
		RouteNAT:      {{Destination: anywhere, NAT: "nat" + suffix, State: "active"}},
		RouteInternet: {{Destination: anywhere, Gateway: "igw" + suffix, State: "active"}},
		RouteTransit:  {{Destination: anywhere, Transit: "tgw" + suffix, State: "active"}},
	}[route]
	return routeTableItem{
		ID: "rtb-" + owner, VPC: vpc, Associations: []associationItem{association},
		Routes: append(routes, routeItem{Destination: "10.0.0.0/8", Gateway: "local", State: "active"}),
	}
}

type routeTableList struct {
	Items     []routeTableItem `xml:"routeTableSet>item"`
	NextToken string           `xml:"nextToken,omitempty"`
}

// Each VPC's main table leads to a NAT gateway. A subnet with another route has a table of its own.
func (a *Account) describeRouteTables(in queryRequest) (out routeTableList, err error) {
	var tables []routeTableItem
	for _, subnet := range a.subnets {
		if !slices.ContainsFunc(tables, func(table routeTableItem) bool { return table.VPC == subnet.VPC }) {
			tables = append(tables, routeTable(subnet.VPC, subnet.VPC, RouteNAT, associationItem{Main: true}))
		}
		if cmp.Or(subnet.Route, RouteNAT) != RouteNAT {
			tables = append(tables, routeTable(subnet.ID, subnet.VPC, subnet.Route, associationItem{Subnet: subnet.ID}))
		}
	}
	out.Items, out.NextToken, err = describe(a, in, tables, 5, 100)
	return out, err
}

// VPCEndpoint is an interface endpoint for PCS.
type VPCEndpoint struct {
	VPC        string `json:"vpc"`
	PrivateDNS bool   `json:"private_dns"`
}

// AddVPCEndpoint adds an endpoint. Left empty, the VPC is VPC.
func (a *Account) AddVPCEndpoint(endpoint VPCEndpoint) {
	defer a.lock()()
	a.endpoints = append(a.endpoints, endpointItem{
		ID: a.newEC2ID("vpce"), VPC: cmp.Or(endpoint.VPC, VPC), Service: "com.amazonaws." + Region + ".pcs", State: "available", PrivateDNS: endpoint.PrivateDNS,
	})
}

type endpointItem struct {
	ID         string `xml:"vpcEndpointId"`
	VPC        string `xml:"vpcId"`
	Service    string `xml:"serviceName"`
	State      string `xml:"state"`
	PrivateDNS bool   `xml:"privateDnsEnabled"`
}

func (e endpointItem) attributes() attributes {
	return attributes{"vpc-id": {e.VPC}, "service-name": {e.Service}, "vpc-endpoint-state": {e.State}}.withTags(nil)
}

type endpointList struct {
	Items     []endpointItem `xml:"vpcEndpointSet>item"`
	NextToken string         `xml:"nextToken,omitempty"`
}

func (a *Account) describeVPCEndpoints(in queryRequest) (out endpointList, err error) {
	out.Items, out.NextToken, err = describe(a, in, a.endpoints, 5, 1000)
	return out, err
}
