package cctemplate

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Unversioned is the version of a cluster-init spec that the server stores without one.
const Unversioned = "unversioned"

// setClusterInit reads a header [[[cluster-init LOCKER/PROJECT:SPEC:VERSION]]], whose parts can also be attributes.
// A version that is left out is Opaque, since what the server then stores is unconfirmed.
func (r Record) setClusterInit(section *Section) {
	_, header, hasLocker := strings.Cut(section.Name, "/")
	if !hasLocker {
		header = section.Name
	}
	parts := append(strings.SplitN(header, ":", 3), "", "")
	project, spec := cmp.Or(section.Get("Project").String(), parts[0]), cmp.Or(section.Get("Spec").String(), parts[1])
	if spec == "" || strings.Contains(project+spec, "$") || !section.Get("Project").Literal() || !section.Get("Spec").Literal() {
		// Only the server can tell which spec this is.
		r.Set(section.keyPrefix()+"Name", Value{Kind: Opaque, Source: section.Name})
		r.setAll(section.keyPrefix(), section)
		return
	}
	version := section.Get("Version")
	switch {
	case !version.Empty():
	case parts[2] != "":
		version = plainValue(parts[2])
	default:
		version = Value{Kind: Opaque}
	}
	r.Set(ClusterInitPrefix+project+":"+spec, version)
}

// HasUnnamedClusterInit reports whether a template gives the node a spec that has no key under ClusterInitPrefix.
func (r Record) HasUnnamedClusterInit() bool { return len(r.Under(OtherPrefix+ClusterInitPrefix)) > 0 }

// RecordFromJSON reads the server's record of a node or an array. The keys of its ClusterInitSpecs are unconfirmed,
// so entries go by project and spec. Those that come from AdditionalClusterInitSpecs have no header, and are left out.
func RecordFromJSON(raw json.RawMessage) Record {
	r := Record{}
	r.SetJSON("", raw)
	stored := r.Under("ClusterInitSpecs.")
	for _, attribute := range stored {
		entry, isProject := strings.CutSuffix(strings.ToLower(attribute.Key), ".project")
		if isProject && !r.Get(entry+".AdditionalSpec").Is(true) {
			version := cmp.Or(r.Get(entry+".Version").String(), Unversioned)
			r.Set(ClusterInitPrefix+attribute.Value.String()+":"+r.Get(entry+".Spec").String(), TextOf(version))
		}
	}
	for _, attribute := range stored {
		delete(r, strings.ToLower(attribute.Key))
	}
	return r
}
