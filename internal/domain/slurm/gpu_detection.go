package slurm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// detectorVendors maps each vendor's detector to how its models start. The hardware table counts no Neuron devices.
var detectorVendors = map[string]string{"nvml": "NVIDIA", "nvidia": "NVIDIA", "rsmi": "AMD", "oneapi": "Intel", "nrt": "AWS Neuron"}

var (
	migProfile = regexp.MustCompile(`\dg\.\d+gb`)
	// modelNumber matches words such as t4, l40s and gb200, and not sxm4 or 80gb.
	modelNumber = regexp.MustCompile(`^[a-z]{1,2}\d{1,3}[a-z]?$`)
)

// countsGPUs reports whether the table's count is the number of devices. EC2 counts a fraction of a GPU as none.
func countsGPUs(spec hardware.Spec) bool {
	return spec.GPUs != nil && (*spec.GPUs > 0 || spec.GPUModel == "")
}

// findsNothing reports whether a detector is known to find no device on an instance type.
func findsNothing(detector string, spec hardware.Spec) bool {
	vendor, isVendors := detectorVendors[detector]
	if spec.GPUModel != "" {
		return isVendors && !strings.HasPrefix(spec.GPUModel, vendor)
	}
	// Trainium and Inferentia are not among EC2's GPUs, so a type without any may have those.
	return isVendors && detector != "nrt" && countsGPUs(spec) && *spec.GPUs == 0
}

// modelMatch says whether autodetection takes a GPU type for an instance type's GPUs.
type modelMatch int

const (
	modelFits modelMatch = iota
	modelUnsure
	modelForeign
)

// matchModel follows Slurm, which looks for the type within the driver's name for the device. The hardware table
// has only a part of that name, such as NVIDIA H100 for nvidia_h100_80gb_hbm3.
func matchModel(kind string, spec hardware.Spec) modelMatch {
	kind, model := strings.ToLower(kind), strings.ToLower(strings.ReplaceAll(spec.GPUModel, " ", "_"))
	if model == "" || strings.Contains(model, kind) {
		return modelFits
	}
	match := modelUnsure
	for _, word := range strings.FieldsFunc(kind, func(r rune) bool { return r == '_' || r == '-' }) {
		switch {
		// EC2 calls the GPU of a Grace superchip B200, where the driver may say GB200.
		case strings.HasSuffix(model, "_"+strings.TrimPrefix(word, "g")):
			match = modelFits
		case modelNumber.MatchString(word) && !strings.Contains(model, word):
			return modelForeign
		case migProfile.MatchString(word):
			match = modelFits
		}
	}
	return match
}

// detector is the AutoDetect in force, whether the user's or PCS's default, or nothing.
func (n Node) detector() string {
	if _, known := Derivable(n.Custom.Only(FieldGres)); !known {
		return explicitAutodetect(n.Custom.Gres)
	}
	topology, _ := n.Topology()
	return topology.GPUAutodetect
}

// detects reports whether autodetection is on, and may find an instance type's accelerators.
func (n Node) detects(spec hardware.Spec) bool {
	return n.detector() != "" && !findsNothing(n.detector(), spec) && !n.isCountOnly()
}

// detectsCores reports whether some GPU of an instance type registers with the cores that autodetection finds for it.
// The detector of Neuron devices finds no cores.
func (n Node) detectsCores(spec hardware.Spec) bool {
	if !n.detects(spec) || n.detector() == "nrt" || spec.GPUs != nil && !spec.HasGPUs() && spec.GPUModel == "" {
		return false
	}
	gpu := n.resource("gpu")
	shares := gpu.shares(spec)
	return len(gpu.entries)+len(shares) == 0 || slices.ContainsFunc(shares, func(s share) bool {
		return s.mayBeDetected() && matchModel(s.entry.kind, spec) == modelFits
	})
}

// isCountOnly reports whether the first GPU record keeps Slurm from loading the plugin that detects GPUs.
func (n Node) isCountOnly() bool {
	records := n.resource("gpu").records
	return len(records) > 0 && n.Custom.Gres[records[0]].Lists("Flags", "CountOnly")
}
