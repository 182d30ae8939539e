package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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
		FiresWhen: "Slurm has no such name at that level, and the finding suggests the nearest one. A name that Slurm has, and our copy of PCS's allow-list lacks, only warns.",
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
		ID: "setting-value", Severity: rule.Error, Area: areaSettings, Source: sourceSettings,
		Inputs: slices.Concat(settingInputs, []string{"instance_types", "size"}),
		FiresWhen: "Slurm would not start on a value, or PCS documents that it refuses it. A value that Slurm ignores or misreads, " +
			"and one with a space, only warn.",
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
		sound[name] = s.checkSetting(report, level, at.Key(name), name, settings[name])
	}
	return screened{Settings: sound, at: at}
}

// quietly screens settings whose own faults another check reports.
func (s Subject) quietly(level Level, settings Settings) screened {
	return s.screen(&rule.Report{}, level, FieldSlurm.Path(), settings)
}

// firstVersion is the first Slurm with a setting and all the options in its value. Feature names what needs it.
func (d definition) firstVersion(value string) (since Version, feature string) {
	since, feature = d.since, d.name
	for _, option := range slices.Sorted(maps.Keys(d.newOptions)) {
		if (Settings{d.name: value}).Lists(d.name, option) && d.newOptions[option] > since {
			since, feature = d.newOptions[option], d.name+" = "+option
		}
	}
	return since, feature
}

var (
	quotedValue = regexp.MustCompile(`^"([^"]*)"$`)
	laterName   = regexp.MustCompile(` (\w+) *=`)
)

// checkSetting returns the value for later rules to judge, which is unknown if they would only repeat its fault.
func (s Subject) checkSetting(report *rule.Report, level Level, at rule.Path, name, value string) string {
	entry, allowed := level.lookup(name)
	invalid := valueRule(level).At(at, "%s = %q is not valid on %s", name, value, s.Name)
	switch {
	case !allowed && !level.isUnlisted(name):
		report.Add(s.misplaced(level, at, name))
		return unknown
	case value != unknown && !isOneValue(level, value):
		report.Add(invalid.Because("It takes %s, and cannot hold another setting.", cmp.Or(entry.form.wants, anyText.wants)))
		return unknown
	case !allowed:
		report.Add(settingUnknown.At(at, "%s is not known to be allowed on %s", name, s.Name).As(rule.Warning).
			Because("Slurm has this setting, but PCS's allow-list for %s did not in November 2026. Unless it has grown since, PCS will refuse it.", level))
		return unknown
	}
	since, feature := entry.firstVersion(value)
	if !s.Needs(report, since, at, feature) || value == unknown {
		return unknown
	}
	// PCS reads a group's settings itself, and is not known to take quotes there.
	text, isQuoted := value, level != LevelGroup && level != LevelGres && quotedValue.MatchString(value)
	if isQuoted {
		text = strings.Trim(value, `"`)
	}
	doubtful := valueRule(level).At(at, "%s = %q may not do what it says on %s", name, value, s.Name).As(rule.Warning)
	switch read, _, hasComment := strings.Cut(text, "#"); {
	case !entry.form.starts(read):
		report.Add(invalid.Because("It takes %s.", entry.form.wants))
		return unknown
	case hasComment:
		report.Add(doubtful.Because("Slurm reads # as the start of a comment."))
		return unknown
	case strings.Contains(text, " ") && !isQuoted:
		report.Add(doubtful.Because("Slurm cannot parse a value with a space unless PCS quotes it, which AWS does not document. Take the spaces out."))
		return strings.ReplaceAll(text, " ", "")
	case entry.form.accepts(text):
		return text
	case level == LevelGroup && entry.name == "Parameters":
		report.Add(doubtful.Because("AWS documents only %s and %s. PCS may refuse anything else.%s",
			numaAsSocket, l3AsSocket, rule.DidYouMean(text, []string{numaAsSocket, l3AsSocket})))
		return unknown
	}
	report.Add(doubtful.Because("It takes %s. Slurm starts on this value, but ignores or misreads it, and PCS may refuse it.", entry.form.wants))
	return text
}

// isOneValue reports whether a value stays within its own setting when it is written into one of Slurm's files.
func isOneValue(level Level, value string) bool {
	startsAnother := slices.ContainsFunc(laterName.FindAllStringSubmatch(value, -1), func(match []string) bool {
		_, allowed := level.lookup(match[1])
		return allowed || level.isUnlisted(match[1]) || oneOf(derivedNames...).accepts(match[1])
	})
	return value != "" && !strings.ContainsFunc(value, unicode.IsControl) && !startsAnother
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
