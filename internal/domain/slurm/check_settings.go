package slurm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/rule"
)

const (
	areaSettings   = "Slurm settings"
	sourceSettings = "https://docs.aws.amazon.com/pcs/latest/userguide/slurm-custom-settings.html"
)

var settingInputs = []string{string(FieldSlurm), string(FieldGres), string(FieldSlurmdbd), string(FieldCgroup)}

var (
	settingUnknown = rule.Register(rule.Rule{
		ID: "setting-unknown", Severity: rule.Error, Area: areaSettings, Source: sourceSettings, Inputs: settingInputs,
		FiresWhen: "A name is on none of PCS's allow-lists. The finding suggests the nearest one.",
	})
	settingScope = rule.Register(rule.Rule{
		ID: "setting-scope", Severity: rule.Error, Area: areaSettings, Source: sourceSettings, Inputs: settingInputs,
		FiresWhen: "A name is allowed only at another level, which the finding names.",
	})
	settingDerived = rule.Register(rule.Rule{
		ID: "setting-derived", Severity: rule.Error, Area: areaSettings, Source: sourceTopology, Inputs: settingInputs,
		FiresWhen: "`CoresPerSocket`, `CPUs` or `ThreadsPerCore` is set. PCS derives them.",
	})
	settingValue = rule.Register(rule.Rule{
		ID: "setting-value", Severity: rule.Error, Area: areaSettings, Source: sourceSettings, Inputs: settingInputs,
		FiresWhen: "A value has the wrong form or is out of range. An undocumented value of a group's `Parameters` only warns.",
	})
	settingDuplicate = rule.Register(rule.Rule{
		ID: "setting-duplicate", Severity: rule.Error, Fixed: true, Area: areaSettings,
		FiresWhen: "One name is given twice, in different letter cases.",
	})
	settingVersion = rule.Register(rule.Rule{
		ID: "setting-version", Severity: rule.Error, Area: areaSettings, Source: sourceSettings,
		Inputs: slices.Concat(settingInputs, []string{"slurm_version", "scale_down_idle_seconds", "min_instance_count", "accounting", "slurm_rest"}),
		FiresWhen: "A setting or argument needs a newer Slurm, whose first version the finding names, or was retired in this one. " +
			"A version newer than any known counts as the newest.",
	})
)

// Subject is the object whose settings are checked.
type Subject struct {
	// Name is how findings refer to it, such as `node group "cfd"`.
	Name    string
	Version fact.Of[Version]
}

// Needs reports a feature that the subject's Slurm is too old for. It returns false if so.
func (s Subject) Needs(report *rule.Report, since Version, at rule.Path, feature string) bool {
	if since == 0 {
		return true
	}
	version, known := s.Version.For(report, settingVersion)
	if !known || version >= since {
		return true
	}
	report.Add(settingVersion.At(at, "%s of %s needs Slurm %s", feature, s.Name, since).
		Because("The cluster runs Slurm %s. Upgrade it to %s or later, or remove this.", version, since))
	return false
}

// CheckDuplicates finds names that differ only in letter case.
func CheckDuplicates(name string, custom Custom) []rule.Finding {
	var findings []rule.Finding
	check := func(at rule.Path, settings Settings) {
		seen := map[string]string{}
		for _, key := range settings.Names() {
			if first, repeated := seen[strings.ToLower(key)]; repeated {
				findings = append(findings, settingDuplicate.At(at.Key(key), "%s sets both %s and %s", name, first, key).
					Because("Slurm ignores letter case, so these are one setting. Keep one of them."))
			}
			seen[strings.ToLower(key)] = key
		}
	}
	check(FieldSlurm.Path(), custom.Slurm)
	check(FieldSlurmdbd.Path(), custom.Slurmdbd)
	check(FieldCgroup.Path(), custom.Cgroup)
	for i, record := range custom.Gres {
		check(FieldGres.Path().Index(i), record)
	}
	return findings
}

// Path is the path of the field's argument.
func (f Field) Path() rule.Path { return rule.Attr(string(f)) }

// screened is one list of settings after its names, forms and versions were checked.
type screened struct {
	// Settings has unknown for each faulty value, so that no later rule reports the same fault again.
	Settings
	at rule.Path
}

func (s screened) path(name string) rule.Path {
	key, _ := s.Find(name)
	return s.at.Key(key)
}

func (s Subject) screen(report *rule.Report, level Level, at rule.Path, settings Settings) screened {
	sound := maps.Clone(settings)
	for _, name := range settings.Names() {
		if !s.checkSetting(report, level, at.Key(name), name, settings[name]) {
			sound[name] = unknown
		}
	}
	return screened{Settings: sound, at: at}
}

func (s Subject) checkSetting(report *rule.Report, level Level, at rule.Path, name, value string) bool {
	entry, allowed := level.lookup(name)
	if !allowed {
		report.Add(s.misplaced(level, at, name))
		return false
	}
	since, feature := entry.since, entry.name
	for _, option := range slices.Sorted(maps.Keys(entry.newOptions)) {
		if (Settings{name: value}).Lists(name, option) && entry.newOptions[option] > since {
			since, feature = entry.newOptions[option], entry.name+" = "+option
		}
	}
	if !s.Needs(report, since, at, feature) {
		return false
	}
	oneLine := value != "" && !strings.ContainsFunc(value, unicode.IsControl)
	if value == unknown || oneLine && entry.form.accepts(value) {
		return true
	}
	finding := valueRule(level).At(at, "%s = %q is not valid on %s", name, value, s.Name).Because("It takes %s.", entry.form.wants)
	if level == LevelGroup && entry.name == "Parameters" && labels.accepts(value) && rule.DidYouMean(value, []string{numaAsSocket, l3AsSocket}) == "" {
		report.Add(finding.As(rule.Warning).Because("AWS documents only %s and %s. PCS may refuse anything else.", numaAsSocket, l3AsSocket))
		return true
	}
	report.Add(finding)
	return false
}

func valueRule(level Level) *rule.Rule {
	if level == LevelGres {
		return gresRecord
	}
	return settingValue
}

func (s Subject) misplaced(level Level, at rule.Path, name string) rule.Finding {
	if level == LevelGres {
		return gresRecord.At(at, "%s is not a key of a gres record, on %s", name, s.Name).
			Because("A record takes %s. PCS supplies NodeName.%s", strings.Join(level.Names(), ", "), rule.DidYouMean(name, level.Names()))
	}
	if oneOf(derivedNames...).accepts(name) {
		return settingDerived.At(at, "%s cannot be set on %s", name, s.Name).
			Because("PCS derives it: CPUs are the physical cores, ThreadsPerCore is 1, and CoresPerSocket is the cores " +
				"divided by Sockets. Set Sockets on the node group instead; its topology attribute shows the result.")
	}
	var homes []string
	for _, other := range catalogued {
		if _, ok := other.lookup(name); ok {
			homes = append(homes, string(other))
		}
	}
	if len(homes) > 0 {
		return settingScope.At(at, "%s is not allowed here on %s", name, s.Name).Because("It belongs in %s.", strings.Join(homes, ", or in "))
	}
	advice := rule.DidYouMean(name, level.Names())
	if advice == "" {
		advice = fmt.Sprintf(" It allows %s.", strings.Join(level.Names(), ", "))
	}
	return settingUnknown.At(at, "%s is not a setting that PCS allows on %s", name, s.Name).
		Because("PCS has an allow-list for %s.%s", level, advice)
}
