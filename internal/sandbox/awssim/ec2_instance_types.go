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
}

func (t InstanceType) soldIn(zone string) bool {
	return t.Zones == nil || slices.Contains(t.Zones, zone)
}

func (t InstanceType) soldInRegion() bool { return t.Zones == nil || len(t.Zones) > 0 }

func catalogue() []InstanceType {
	const x86, arm = "x86_64", "arm64"
	return []InstanceType{
		{"c6a.48xlarge", x86, 192, 96, 384, 0, "", nil},
		{"c6i.large", x86, 2, 1, 4, 0, "", nil},
		{"c6i.xlarge", x86, 4, 2, 8, 0, "", nil},
		{"c6i.4xlarge", x86, 16, 8, 32, 0, "", nil},
		{"c6i.32xlarge", x86, 128, 64, 256, 0, "", nil},
		{"c7a.48xlarge", x86, 192, 192, 384, 0, "", nil},
		{"c7g.xlarge", arm, 4, 4, 8, 0, "", nil},
		{"c7g.4xlarge", arm, 16, 16, 32, 0, "", nil},
		{"c7g.16xlarge", arm, 64, 64, 128, 0, "", nil},
		{"c7i.large", x86, 2, 1, 4, 0, "", nil},
		{"c7i.xlarge", x86, 4, 2, 8, 0, "", nil},
		{"c7i.4xlarge", x86, 16, 8, 32, 0, "", nil},
		{"c7i.48xlarge", x86, 192, 96, 384, 0, "", nil},
		{"g5.xlarge", x86, 4, 2, 16, 1, "A10G", nil},
		{"g5.12xlarge", x86, 48, 24, 192, 4, "A10G", nil},
		{"g5.48xlarge", x86, 192, 96, 768, 8, "A10G", nil},
		{"g6.48xlarge", x86, 192, 96, 768, 8, "L4", nil},
		{"hpc6a.48xlarge", x86, 96, 96, 384, 0, "", nil},
		{TypeOnlyInZoneB, x86, 64, 64, 1024, 0, "", []string{ZoneB}},
		{"hpc7a.12xlarge", x86, 24, 24, 768, 0, "", nil},
		{"hpc7a.24xlarge", x86, 48, 48, 768, 0, "", nil},
		{"hpc7a.48xlarge", x86, 96, 96, 768, 0, "", nil},
		{"hpc7a.96xlarge", x86, 192, 192, 768, 0, "", nil},
		{"hpc7g.16xlarge", arm, 64, 64, 128, 0, "", nil},
		{"hpc8a.96xlarge", x86, 192, 192, 768, 0, "", nil},
		{"m6a.48xlarge", x86, 192, 96, 768, 0, "", nil},
		{"m6i.large", x86, 2, 1, 8, 0, "", nil},
		{"m6i.xlarge", x86, 4, 2, 16, 0, "", nil},
		{"m6i.4xlarge", x86, 16, 8, 64, 0, "", nil},
		{"m6i.32xlarge", x86, 128, 64, 512, 0, "", nil},
		{"m7i.48xlarge", x86, 192, 96, 768, 0, "", nil},
		{"p4d.24xlarge", x86, 96, 48, 1152, 8, "A100", nil},
		{"p4de.24xlarge", x86, 96, 48, 1152, 8, "A100", nil},
		{"p5.4xlarge", x86, 16, 8, 256, 1, "H100", nil},
		{"p5.48xlarge", x86, 192, 96, 2048, 8, "H100", nil},
		{"p5e.48xlarge", x86, 192, 96, 2048, 8, "H200", nil},
		{"p5en.48xlarge", x86, 192, 96, 2048, 8, "H200", nil},
		{"p6-b200.48xlarge", x86, 192, 96, 2048, 8, "B200", nil},
		{"trn1.32xlarge", x86, 128, 64, 512, 0, "", nil},
		{TypeNotSold, x86, 128, 64, 512, 0, "", []string{}},
	}
}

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
	Name              string   `xml:"instanceType"`
	SupportedInRegion bool     `xml:"supportedInRegion"`
	Architectures     []string `xml:"processorInfo>supportedArchitectures>item"`
	VCPUs             int      `xml:"vCpuInfo>defaultVCpus"`
	Cores             int      `xml:"vCpuInfo>defaultCores"`
	Threads           int      `xml:"vCpuInfo>defaultThreadsPerCore"`
	MemoryMiB         int      `xml:"memoryInfo>sizeInMiB"`
	Burstable         bool     `xml:"burstablePerformanceSupported"`
	GPUInfo           *gpuInfo `xml:"gpuInfo"`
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
		VCPUs: t.VCPUs, Cores: t.Cores, Threads: t.VCPUs / max(t.Cores, 1), MemoryMiB: t.MemoryGiB * 1024,
	}
	if t.GPUs > 0 {
		item.GPUInfo = &gpuInfo{Name: t.GPUModel, Manufacturer: "NVIDIA", Count: t.GPUs}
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
