package awssim

import (
	"cmp"
	"slices"
)

// InstanceType is what EC2 says about a type.
type InstanceType struct {
	Name string `json:"name"`
	// Architecture defaults to x86_64.
	Architecture string `json:"architecture"`
	VCPUs        int    `json:"vcpus"`
	Cores        int    `json:"cores"`
	MemoryGiB    int    `json:"memory_gib"`
	GPUs         int    `json:"gpus"`
	GPUModel     string `json:"gpu_model"`
	// Zones sell the type. Nil means all, and an empty list none.
	Zones []string `json:"zones"`
	// NetworkCards is zero for a type whose network EC2 does not describe.
	NetworkCards      int      `json:"network_cards"`
	InterfacesPerCard int      `json:"interfaces_per_card"`
	EFAs              int      `json:"efas"`
	UsageClasses      []string `json:"usage_classes"`

	memoryMiB                int
	gpuMaker                 string
	strategies               []string
	validCores, validThreads []int
}

func (t InstanceType) soldIn(zone string) bool {
	return t.Zones == nil || slices.Contains(t.Zones, zone)
}

func (t InstanceType) soldInRegion() bool { return t.Zones == nil || len(t.Zones) > 0 }

const nvidia = "NVIDIA"

func (t InstanceType) maker() string { return cmp.Or(t.gpuMaker, nvidia) }

// AddInstanceType adds a type to the catalogue, or replaces the one of that name.
func (a *Account) AddInstanceType(t InstanceType) {
	defer a.lock()()
	t.Architecture = cmp.Or(t.Architecture, "x86_64")
	a.instanceTypes = append(keep(a.instanceTypes, func(other InstanceType) bool { return other.Name != t.Name }), t)
}

func (a *Account) instanceType(name string) (InstanceType, bool) {
	return find(a.instanceTypes, func(t InstanceType) bool { return t.Name == name })
}

type instanceTypeItem struct {
	Name              string       `xml:"instanceType"`
	SupportedInRegion bool         `xml:"supportedInRegion"`
	Architectures     []string     `xml:"processorInfo>supportedArchitectures>item"`
	VCPUs             int          `xml:"vCpuInfo>defaultVCpus"`
	Cores             int          `xml:"vCpuInfo>defaultCores"`
	Threads           int          `xml:"vCpuInfo>defaultThreadsPerCore"`
	ValidCores        []int        `xml:"vCpuInfo>validCores>item"`
	ValidThreads      []int        `xml:"vCpuInfo>validThreadsPerCore>item"`
	MemoryMiB         int          `xml:"memoryInfo>sizeInMiB"`
	Burstable         bool         `xml:"burstablePerformanceSupported"`
	GPUInfo           *gpuInfo     `xml:"gpuInfo"`
	Network           *networkInfo `xml:"networkInfo"`
	UsageClasses      []string     `xml:"supportedUsageClasses>item"`
	Strategies        []string     `xml:"placementGroupInfo>supportedStrategies>item"`
}

type networkInfo struct {
	CardCount int        `xml:"maximumNetworkCards"`
	Cards     []cardInfo `xml:"networkCards>item"`
	HasEFA    bool       `xml:"efaSupported"`
	EFAs      int        `xml:"efaInfo>maximumEfaInterfaces,omitempty"`
}

type cardInfo struct {
	Index      int `xml:"networkCardIndex"`
	Interfaces int `xml:"maximumNetworkInterfaces"`
}

type gpuInfo struct {
	Name         string `xml:"gpus>item>name"`
	Manufacturer string `xml:"gpus>item>manufacturer"`
	Count        int    `xml:"gpus>item>count"`
}

func (t instanceTypeItem) attributes() attributes {
	return attributes{"instance-type": {t.Name}, "processor-info.supported-architecture": t.Architectures}
}

func (t InstanceType) item() instanceTypeItem {
	item := instanceTypeItem{
		Name: t.Name, SupportedInRegion: t.soldInRegion(), Architectures: []string{t.Architecture},
		VCPUs: t.VCPUs, Cores: t.Cores, Threads: t.VCPUs / max(t.Cores, 1), MemoryMiB: cmp.Or(t.memoryMiB, t.MemoryGiB*1024),
		ValidCores: t.validCores, ValidThreads: t.validThreads, UsageClasses: t.UsageClasses, Strategies: t.strategies,
	}
	if t.NetworkCards > 0 {
		item.Network = &networkInfo{CardCount: t.NetworkCards, HasEFA: t.EFAs > 0, EFAs: t.EFAs}
		for index := range t.NetworkCards {
			item.Network.Cards = append(item.Network.Cards, cardInfo{index, max(t.InterfacesPerCard, 1)})
		}
	}
	if t.GPUs > 0 {
		item.GPUInfo = &gpuInfo{Name: t.GPUModel, Manufacturer: t.maker(), Count: t.GPUs}
	}
	return item
}

type instanceTypeList struct {
	Items     []instanceTypeItem `xml:"instanceTypeSet>item"`
	NextToken string             `xml:"nextToken,omitempty"`
}

func (a *Account) describeInstanceTypes(in queryRequest) (out instanceTypeList, err error) {
	types := a.instanceTypes
	if in.Params["IncludeUnsupportedInRegion"] != "true" {
		types = keep(types, InstanceType.soldInRegion)
	}
	if types, err = only(types, in.list("InstanceType"), func(t InstanceType) string { return t.Name }, "InvalidInstanceType"); err != nil {
		return out, err
	}
	out.Items, out.NextToken, err = describe(a, in, each(types, InstanceType.item), 5, 100)
	return out, err
}

type offeringItem struct {
	InstanceType string `xml:"instanceType"`
	LocationType string `xml:"locationType"`
	Location     string `xml:"location"`
}

func (o offeringItem) attributes() attributes {
	return attributes{"instance-type": {o.InstanceType}, "location": {o.Location}}
}

type offeringList struct {
	Items     []offeringItem `xml:"instanceTypeOfferingSet>item"`
	NextToken string         `xml:"nextToken,omitempty"`
}

func (a *Account) describeOfferings(in queryRequest) (out offeringList, err error) {
	locationType := cmp.Or(in.Params["LocationType"], "region")
	var offerings []offeringItem
	for _, t := range keep(a.instanceTypes, InstanceType.soldInRegion) {
		locations := keep([]string{ZoneA, ZoneB, ZoneC}, t.soldIn)
		switch locationType {
		case "availability-zone":
		case "availability-zone-id":
			locations = each(locations, zoneID)
		case "region":
			locations = []string{Region}
		default:
			return out, badRequest("InvalidParameterValue", "The location type '%s' is invalid", locationType)
		}
		for _, location := range locations {
			offerings = append(offerings, offeringItem{t.Name, locationType, location})
		}
	}
	out.Items, out.NextToken, err = describe(a, in, offerings, 5, 1000)
	return out, err
}
