package slurm

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const amountPattern = `\d{1,15}[KMGTPkmgtp]?`

var (
	gpuEnvFlags = []string{"nvidia_gpu_env", "amd_gpu_env", "intel_gpu_env", "opencl_env"}
	gresFlags   = slices.Concat([]string{"CountOnly", "explicit", "one_sharing", "all_sharing", "no_gpu_env", "env_uuid"}, gpuEnvFlags)

	amountSyntax = regexp.MustCompile(`^` + amountPattern + `$`)
	deviceSyntax = regexp.MustCompile(`^(/[^,\[\]\s]*)(?:\[([^\]]*)\])?(?:,|$)`)

	linkList   = matching("a comma-separated list of numbers, with -1 for the device itself", `(-1|\d+)(,(-1|\d+))*`)
	deviceList = form{wants: "device paths, such as /dev/nvidia0 or /dev/nvidia[0-7]", accepts: func(value string) bool {
		_, ok := parseDevices(value)
		return ok
	}}
)

// parseAmount reads a count, whose suffixes multiply by powers of 1024.
func parseAmount(text string) (float64, bool) {
	if !amountSyntax.MatchString(text) {
		return 0, false
	}
	digits := strings.TrimRight(text, "KMGTPkmgtp")
	amount, err := strconv.ParseFloat(digits, 64)
	if suffix := strings.ToUpper(text[len(digits):]); suffix != "" {
		amount *= math.Pow(1024, float64(strings.Index("KMGTP", suffix)+1))
	}
	return amount, err == nil
}

// parseDevices expands a list such as "/dev/nvidia[0-3],/dev/nvidia7".
func parseDevices(value string) ([]string, bool) {
	var devices []string
	for value != "" {
		match := deviceSyntax.FindStringSubmatch(value)
		if match == nil || len(devices) > maxID {
			return nil, false
		}
		value = value[len(match[0]):]
		if !strings.Contains(match[0], "[") {
			devices = append(devices, match[1])
			continue
		}
		ids, ok := parseIDs(match[2])
		if !ok {
			return nil, false
		}
		for _, id := range ids {
			devices = append(devices, match[1]+strconv.Itoa(id))
		}
	}
	return devices, len(devices) > 0
}

// gresEntry is one item of the Gres setting.
type gresEntry struct {
	name, kind string
	count      float64
}

func parseGresEntries(value string) ([]gresEntry, bool) {
	var entries []gresEntry
	for _, item := range items(value) {
		parts := slices.DeleteFunc(strings.Split(item, ":"), func(part string) bool { return part == "no_consume" })
		if len(parts) == 0 || slices.Contains(parts, "") || strings.ContainsAny(item, " \t\x00") {
			return nil, false
		}
		entry := gresEntry{name: strings.ToLower(parts[0]), count: 1}
		if amount, ok := parseAmount(parts[len(parts)-1]); ok && len(parts) > 1 {
			entry.count, parts = amount, parts[:len(parts)-1]
		}
		if len(parts) > 2 {
			return nil, false
		}
		if len(parts) == 2 {
			entry.kind = parts[1]
		}
		entries = append(entries, entry)
	}
	return entries, len(entries) > 0
}

// isGPURecord follows PCS's definition, under which AutoDetect=off makes one too.
func isGPURecord(record Settings) bool {
	return strings.EqualFold(record.Get("Name"), "gpu") || record.isSet("AutoDetect")
}

func autodetects(record Settings) bool {
	return record.isSet("AutoDetect") && !record.Lists("AutoDetect", "off")
}

func explicitAutodetect(records []Settings) string {
	if i := slices.IndexFunc(records, autodetects); i >= 0 {
		return strings.ToLower(records[i].Get("AutoDetect"))
	}
	return ""
}

// declaredName is the resource that a record declares, in lower case.
func declaredName(record Settings) string {
	if record.Get("Name") == "" && autodetects(record) {
		return "gpu"
	}
	return strings.ToLower(record.Get("Name"))
}

// declaredCount is how much a record declares. It is not known where detection decides.
func declaredCount(record Settings) (float64, bool) {
	if amount, ok := parseAmount(record.Get("Count")); ok {
		return amount, true
	}
	if devices, ok := parseDevices(record.Get("File")); ok {
		return float64(len(devices)), true
	}
	return 1, record.Get("File") != unknown && (record.isSet("MultipleFiles") || !autodetects(record))
}

// isShared marks the resources that are slices of a GPU, and so have counts of their own.
func isShared(name string) bool { return name == "mps" || name == "shard" }

// entriesOf returns the entries of one name, with those of one type added up.
func entriesOf(name string, entries []gresEntry) []gresEntry {
	var merged []gresEntry
	for _, entry := range entries {
		if entry.name != name {
			continue
		}
		i := slices.IndexFunc(merged, func(other gresEntry) bool { return other.kind == entry.kind })
		if i < 0 {
			merged = append(merged, entry)
		} else {
			merged[i].count += entry.count
		}
	}
	return merged
}

func hasFiles(record Settings) bool { return record.isSet("File") || record.isSet("MultipleFiles") }
