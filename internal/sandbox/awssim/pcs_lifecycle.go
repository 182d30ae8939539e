package awssim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const lifecycleMember = "nodeLifecycleActions"

var (
	scriptNamePattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 _-]{0,63}$`)
	scriptLocationPattern = regexp.MustCompile(`^(s3://[^/]+/.+|https://.+)$`)
	checksumPattern       = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
)

// mergeLifecycle returns a group's actions after a request, with defaults filled in, or nil if no script is left.
func (a *Account) mergeLifecycle(p *problems, old *LifecycleActions, sent LifecycleActions) *LifecycleActions {
	old = cmp.Or(old, &LifecycleActions{})
	sent.Stages.Bootstrapped = a.mergeStage(p, old.Stages.Bootstrapped, sent.Stages.Bootstrapped)
	sent.Stages.Ready = a.mergeStage(p, old.Stages.Ready, sent.Stages.Ready)
	sent.CachingPolicy = cmp.Or(sent.CachingPolicy, "CACHE_ONCE")
	p.checkEnum(lifecycleMember+".scriptCachingPolicy", sent.CachingPolicy, "CACHE_ONCE", "REFRESH_ON_REBOOT")
	if len(sent.Stages.Bootstrapped)+len(sent.Stages.Ready) == 0 {
		return nil
	}
	return &sent
}

func (a *Account) mergeStage(p *problems, old, sent []Script) []Script {
	p.require(sent == nil || len(sent) > 0, lifecycleMember, "a stage must have at least one script")
	if sent == nil && a.plays(OmittedStagesKept) && !a.plays(EmptyStagesRefused) {
		return old
	}
	p.require(len(sent) <= 20, lifecycleMember, "a stage may have at most 20 scripts")
	for i := range sent {
		script := &sent[i]
		script.OnError = cmp.Or(script.OnError, "TERMINATE")
		script.ExecutionPolicy = cmp.Or(script.ExecutionPolicy, "FIRST_BOOT_ONLY")
		p.checkScript(*script)
		p.require(!slices.ContainsFunc(sent[:i], func(s Script) bool { return s.Name == script.Name }),
			lifecycleMember, "two scripts are named %q", script.Name)
	}
	return sent
}

func (p *problems) checkScript(s Script) {
	source := s.Source
	p.require(scriptNamePattern.MatchString(s.Name), lifecycleMember, "%q is not a valid script name", s.Name)
	p.require(scriptLocationPattern.MatchString(source.Location) && len(source.Location) <= 1024,
		lifecycleMember, "%q is not an s3:// or https:// location", source.Location)
	p.require(source.S3VersionID == "" || strings.HasPrefix(source.Location, "s3://"), lifecycleMember, "s3VersionId needs an S3 location")
	p.require(source.Checksum == "" || checksumPattern.MatchString(source.Checksum), lifecycleMember, "a checksum has 64 hex digits")
	p.require(len(s.Arguments) <= 20 && !slices.ContainsFunc(s.Arguments, func(arg string) bool { return len(arg) > 256 }),
		lifecycleMember, "a script takes at most 20 arguments of 256 characters")
	p.checkEnum(lifecycleMember+".onError", s.OnError, "TERMINATE", "STOP_SEQUENCE", "CONTINUE")
	p.checkEnum(lifecycleMember+".executionPolicy", s.ExecutionPolicy, "FIRST_BOOT_ONLY", "EVERY_BOOT")
}
