package awssim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const gresMember = "slurmConfiguration.gresCustomSettings"

var (
	gresKeys     = strings.Fields(`autodetect cores count file flags links multiplefiles name type`)
	gresEntry    = regexp.MustCompile(`(?i)^([^:]+)(?::([^:]+))??(?::no_consume)?(?::(\d+[KMGTP]?))?$`)
	gresQuantity = regexp.MustCompile(`(?i)^(\d{1,12})([KMGTP]?)$`)
	deviceItem   = regexp.MustCompile(`[^,\[]+(?:\[([^\]]*)\][^,]*)?`)
)

// gresRecord is one line of gres.conf.
type gresRecord struct{ Settings }

func (r gresRecord) detects() bool {
	mode := r.get("AutoDetect")
	return mode != "" && !strings.EqualFold(mode, "off")
}

func (r gresRecord) hasDevices() bool { return r.get("File") != "" || r.get("MultipleFiles") != "" }

func (r gresRecord) detectsOnly() bool { return r.detects() && !r.hasDevices() && r.get("Count") == "" }

func (r gresRecord) name() string {
	if r.get("Name") == "" && r.detects() {
		return "gpu"
	}
	return r.get("Name")
}

func (r gresRecord) count() int {
	if n, ok := quantity(r.get("Count")); ok {
		return n
	}
	return max(countDevices(r.get("File")), 1)
}

// checkGres holds PCS's five rejections. declared is the Gres setting.
func (p *problems) checkGres(raw []map[string]string, declared, version string) {
	records := each(raw, func(record map[string]string) gresRecord { return gresRecord{record} })
	for _, r := range records {
		p.checkGresRecord(r, version)
	}
	if declared == "" {
		return
	}
	for entry := range strings.SplitSeq(declared, ",") {
		match := gresEntry.FindStringSubmatch(strings.TrimSpace(entry))
		if match == nil {
			p.add(settingsMember, "%q is not of the form name[:type]:count", entry)
			continue
		}
		name, kind := match[1], match[2]
		wanted, _ := quantity(cmp.Or(match[3], "1"))
		named := keep(records, func(r gresRecord) bool { return strings.EqualFold(r.name(), name) })
		if len(named) == 0 {
			p.add(settingsMember, "Gres names %s, which no record in gresCustomSettings declares", name)
			continue
		}
		if slices.ContainsFunc(named, gresRecord.detectsOnly) {
			continue
		}
		total := 0
		for _, r := range named {
			total += r.count()
		}
		p.require(wanted <= total || name == "mps" || name == "shard", settingsMember, "Gres counts %d of %s, and the records declare %d", wanted, name, total)
		hasType := slices.ContainsFunc(named, func(r gresRecord) bool { return r.get("Type") == "" || strings.EqualFold(r.get("Type"), kind) })
		p.require(name != "gpu" || kind == "" || hasType, settingsMember, "Gres names the GPU type %s, which no record has", kind)
	}
}

func (p *problems) checkGresRecord(r gresRecord, version string) {
	for _, key := range slices.Sorted(maps.Keys(r.Settings)) {
		p.require(slices.Contains(gresKeys, strings.ToLower(key)), gresMember, "%s is not a supported key", key)
	}
	p.require(r.name() != "", gresMember, "a record needs Name or an active AutoDetect")
	p.require(r.name() != "gpu" || r.hasDevices() || r.detects(), gresMember, "a gpu record needs File, MultipleFiles or an active AutoDetect")
	p.require(r.get("File") == "" || r.get("MultipleFiles") == "", gresMember, "File and MultipleFiles exclude each other")
	if mode := strings.ToLower(r.get("AutoDetect")); mode != "" {
		p.checkEnum(gresMember, mode, "nvml", "nvidia", "rsmi", "oneapi", "nrt", "full", "off")
		p.require(version >= "25.11", gresMember, "AutoDetect needs Slurm 25.11 or later")
		p.require(mode != "full" || version >= "26.05", gresMember, "AutoDetect=full needs Slurm 26.05 or later")
	}
}

// quantity reads a count with Slurm's binary suffixes.
func quantity(text string) (int, bool) {
	match := gresQuantity.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, _ := strconv.Atoi(match[1])
	if suffix := strings.ToUpper(match[2]); suffix != "" {
		n <<= 10 * (strings.Index("KMGTP", suffix) + 1)
	}
	return n, true
}

// countDevices counts the paths in a list such as /dev/nvidia[0-3,6],/dev/other.
func countDevices(files string) int {
	total := 0
	for _, item := range deviceItem.FindAllStringSubmatch(files, -1) {
		for span := range strings.SplitSeq(item[1], ",") {
			from, to, _ := strings.Cut(span, "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(to)
			total += max(last-first+1, 1)
		}
	}
	return total
}
