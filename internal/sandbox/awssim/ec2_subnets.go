package awssim

import (
	"cmp"
	"fmt"
)

// Subnet is a VPC subnet.
type Subnet struct {
	ID   string `json:"id"`
	Zone string `json:"zone"`
	VPC  string `json:"vpc"`
	// CIDR defaults to 10.0.0.0/16, and FreeAddresses to all of that.
	CIDR          string `json:"cidr,omitempty"`
	FreeAddresses *int   `json:"free_addresses,omitempty"`
	// Route is where its default route leads: RouteNAT if it is empty.
	Route     string `json:"route,omitempty"`
	PublicIPs bool   `json:"public_ips,omitempty"`
}

// AddSubnet adds a subnet, or replaces the one with that id. Left empty, the id is made up, the zone is ZoneA and the VPC is VPC.
func (a *Account) AddSubnet(s Subnet) Subnet {
	defer a.lock()()
	s.ID, s.Zone, s.VPC = cmp.Or(s.ID, a.newEC2ID("subnet")), cmp.Or(s.Zone, ZoneA), cmp.Or(s.VPC, VPC)
	a.subnets = append(keep(a.subnets, func(other Subnet) bool { return other.ID != s.ID }), s)
	return s
}

func (a *Account) subnet(id string) (Subnet, bool) {
	return find(a.subnets, func(s Subnet) bool { return s.ID == id && a.visible(id) })
}

// zoneID returns "" for a zone that the region does not have.
func zoneID(zone string) string {
	return map[string]string{ZoneA: "use2-az1", ZoneB: "use2-az2", ZoneC: "use2-az3"}[zone]
}

type subnetItem struct {
	ID            string `xml:"subnetId"`
	ARN           string `xml:"subnetArn"`
	VPC           string `xml:"vpcId"`
	Zone          string `xml:"availabilityZone"`
	ZoneID        string `xml:"availabilityZoneId"`
	State         string `xml:"state"`
	Owner         string `xml:"ownerId"`
	CIDR          string `xml:"cidrBlock"`
	FreeAddresses int    `xml:"availableIpAddressCount"`
	PublicIPs     bool   `xml:"mapPublicIpOnLaunch"`
}

func (s subnetItem) attributes() attributes {
	return attributes{
		"subnet-id": {s.ID}, "vpc-id": {s.VPC}, "state": {s.State},
		"availability-zone": {s.Zone}, "availability-zone-id": {s.ZoneID},
	}.withTags(nil)
}

type subnetList struct {
	Items     []subnetItem `xml:"subnetSet>item"`
	NextToken string       `xml:"nextToken,omitempty"`
}

func (a *Account) describeSubnets(in queryRequest) (out subnetList, err error) {
	subnets, err := only(keep(a.subnets, func(s Subnet) bool { return a.visible(s.ID) }), in.list("SubnetId"), func(s Subnet) string { return s.ID }, "InvalidSubnetID.NotFound")
	if err != nil {
		return out, err
	}
	out.Items, out.NextToken, err = describe(a, in, each(subnets, func(s Subnet) subnetItem {
		return subnetItem{s.ID, ec2ARN("subnet", s.ID), s.VPC, s.Zone, zoneID(s.Zone), "available", AccountID, cmp.Or(s.CIDR, "10.0.0.0/16"), *cmp.Or(s.FreeAddresses, new(65531)), s.PublicIPs}
	}), 5, 1000)
	return out, err
}

func ec2ARN(kind, id string) string {
	return fmt.Sprintf("arn:aws:ec2:%s:%s:%s/%s", Region, AccountID, kind, id)
}
