package nodearray

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// A rendering is a template with the parameters of an import.
type rendering struct {
	cluster    *cctemplate.Cluster
	parameters Parameters
	declared   map[string]cctemplate.Parameter
}

func newRendering(cluster *cctemplate.Cluster, parameters Parameters) rendering {
	return rendering{cluster: cluster, parameters: parameters, declared: cluster.Template().Parameters()}
}

// A renderedNode is what a template says of an array or a fixed node, before and after its parameters are put in.
type renderedNode struct {
	source, values cctemplate.Record
	// partial is set when only the server can tell what the node inherits.
	partial bool
}

func (r rendering) node(name string) (renderedNode, error) {
	resolved, err := r.cluster.Resolve(name)
	if err != nil {
		return renderedNode{}, err
	}
	return renderedNode{source: resolved.Record, values: substitute(resolved.Record, r.parameters, r.declared), partial: resolved.Partial}, nil
}

// parameter names the parameter that is a key's whole value, or that of a key above it.
func (n renderedNode) parameter(key string) string {
	for _, above := range prefixes(key) {
		if source := n.source.Get(above); source.Kind == cctemplate.Reference {
			return source.Text
		}
	}
	return ""
}

// prefixes lists a dotted key and those above it.
func prefixes(key string) []string {
	list := []string{key}
	for i := len(key) - 1; i > 0; i-- {
		if key[i] == '.' {
			list = append(list, key[:i])
		}
	}
	return list
}

// A difference is one point on which a rendering and the server disagree.
type difference struct {
	node  string
	fixed bool
	// key is empty for a difference of the whole node, which text then describes.
	key, text     string
	written, live cctemplate.Value
	// doubtful marks what only the server has, and may have added or kept by itself.
	doubtful bool
}

func (d difference) onVolume() bool {
	return d.fixed && cctemplate.HasPrefix(d.key, cctemplate.VolumePrefix)
}

// digest names the difference in a mark. What a server adds by itself can change, so there only the key counts.
func (d difference) digest() string {
	parts := []string{d.node, d.key, d.written.String(), d.live.String()}
	if d.doubtful && d.key != "" {
		parts = []string{d.key}
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.ToLower(strings.Join(parts, "\n")))))
}

// lasting returns the digests of the differences that some write has found an import to leave as they are.
func (s *Status) lasting() map[string]bool {
	digests := map[string]bool{}
	for _, array := range s.Arrays {
		m, _ := array.mark()
		for _, digest := range m.lasting {
			digests[digest] = true
		}
	}
	return digests
}

type comparison struct {
	differences []difference
	// unseen names the parts of the template that the server does not show.
	unseen map[string]bool
}

// The parts of a template that a server may not show.
const (
	partFixedNodes    = "fixed nodes"
	partConfiguration = "the configuration of fixed nodes"
	partClusterInit   = "cluster-init"
	partVolumes       = "volumes"
	partVolumeSizes   = "the sizes of volumes"
)

// compare holds the rendering against all that the server shows, apart from one array.
func (r rendering) compare(status *Status, except string) comparison {
	c := comparison{unseen: map[string]bool{}}
	for _, kind := range []struct {
		fixed bool
		names []string
		live  []Array
	}{{false, r.cluster.ArrayNames(), status.Arrays}, {true, r.cluster.FixedNames(), status.fixed()}} {
		view := status.view(kind.fixed)
		whole := func(name, text string, doubtful bool) {
			c.differences = append(c.differences, difference{node: name, fixed: kind.fixed, text: text, doubtful: doubtful})
		}
		for _, name := range kind.names {
			live, exists := named(kind.live, name)
			node, err := r.node(name)
			switch {
			case strings.EqualFold(name, except):
			case kind.fixed && len(kind.live) == 0:
				c.unseen[partFixedNodes] = true
			case !exists:
				whole(name, "is not in the cluster, and would be created", false)
			case err != nil:
				whole(name, err.Error(), false)
			case !live.Retired():
				c.add(r, node, live, view)
			case autoscales(node.values):
				whole(name, "was destroyed, and would be enabled again", false)
			}
		}
		for _, live := range kind.live {
			// An import is reported to keep what its template lacks, so this may be a leftover.
			if _, defined := r.cluster.Node(live.Name); !defined && live.Owner() == "" && !strings.EqualFold(live.Name, except) {
				whole(live.Name, "is only on the server", true)
				if kind.fixed {
					c.addLostVolumes(live)
				}
			}
		}
	}
	return c
}

// addLostVolumes notes the data of a fixed node that the template lacks. That an import keeps such a node is unconfirmed.
func (c *comparison) addLostVolumes(live Array) {
	for _, attribute := range live.Record.Under(cctemplate.VolumePrefix) {
		if strings.HasSuffix(strings.ToLower(attribute.Key), ".persistent") && !attribute.Value.Is(false) && !attribute.Value.Empty() {
			c.differences = append(c.differences, difference{
				node: live.Name, fixed: true, key: attribute.Key, live: attribute.Value, text: attribute.Key + " is only on the server",
			})
		}
	}
}

// A view says which parts the records of one kind show. Only then does a missing key mean that there is none.
type view struct {
	fixed, queried bool
	shown          map[string]bool
}

func (s *Status) view(fixed bool) view {
	v := view{fixed: fixed, queried: s.Survey != nil && s.Survey.Queried, shown: map[string]bool{}}
	nodes := s.Arrays
	if fixed {
		nodes = s.fixed()
	}
	for _, node := range nodes {
		for _, attribute := range node.Record {
			v.shown[v.part(attribute.Key)] = true
		}
	}
	if v.shown[partVolumeSizes] || v.shown[partClusterInit] && v.queried {
		// A server that has no volume at all hides no size either.
		v.shown[partVolumeSizes] = v.shown[partVolumeSizes] || !v.shown[partVolumes]
		v.shown[partVolumes] = true
	}
	v.shown[""] = true
	return v
}

// part is empty for a key that every server shows.
func (v view) part(key string) string {
	switch {
	case cctemplate.HasPrefix(key, cctemplate.ClusterInitPrefix):
		return partClusterInit
	case cctemplate.HasPrefix(key, cctemplate.VolumePrefix) && strings.HasSuffix(strings.ToLower(key), ".size"):
		return partVolumeSizes
	case cctemplate.HasPrefix(key, cctemplate.VolumePrefix):
		return partVolumes
	case v.fixed && cctemplate.HasPrefix(key, cctemplate.ConfigurationPrefix):
		return partConfiguration
	default:
		return ""
	}
}

// mayOmit reports whether it is unconfirmed that a record has a key which the template sets.
func (v view) mayOmit(key string, node renderedNode, live Array) bool {
	top, _, _ := strings.Cut(key, ".")
	switch {
	case cctemplate.HasPrefix(key, cctemplate.OtherPrefix), strings.EqualFold(top, keyAdditionalSpecs):
		return true
	case strings.EqualFold(top, keyTags):
		// Tags.NAME may replace the record that Tags holds, or add to it.
		return v.fixed || node.source.Get(key).Empty() && len(node.source.Under(keyTags+".")) > 0
	case v.part(key) == partVolumes:
		volume := key[:strings.LastIndex(key, ".")+1]
		return len(live.Record.Under(volume)) > 0 && !containsFold(shownOfAVolume, key[len(volume):])
	default:
		// Of a fixed node, only the columns that the datastore was asked for are sure to show.
		return v.fixed && v.part(key) == "" && (!v.queried || !containsFold(Columns(), top))
	}
}

// shownOfAVolume lists what the server's record of a volume is known to have.
var shownOfAVolume = []string{"Mount", "Persistent", "Disabled"}

func (c *comparison) add(r rendering, node renderedNode, live Array, v view) {
	if node.partial {
		c.unseen["what "+live.Name+" inherits"] = true
		return
	}
	for _, attribute := range union(node.values, live.Record) {
		key := attribute.Key
		found := difference{node: live.Name, fixed: v.fixed, key: key, written: node.values.Get(key), live: live.Record.Get(key)}
		// A spec without a version is Opaque, and the server must have it all the same.
		lacksSpec := v.part(key) == partClusterInit && found.live.Empty()
		switch {
		case isBookkeeping(key):
			continue
		case !v.shown[v.part(key)]:
			c.unseen[v.part(key)] = true
			continue
		case !lacksSpec && agrees(key, found.written, found.live):
			continue
		case found.live.Empty() && (v.mayOmit(key, node, live) || r.declared[strings.ToLower(node.parameter(key))].Conditional):
			continue
		case found.written.Empty():
			counts, sure := v.weighExtra(key, node)
			if !counts {
				continue
			}
			found.doubtful = !sure
		}
		found.text = r.describe(found, node.parameter(key))
		c.differences = append(c.differences, found)
	}
}

// givenToAVM lists the attributes of a template that a running node may also get in other ways.
var givenToAVM = []string{keyZone, "ComputerName", "ImageId", "KeepAlive", "PlacementGroupId"}

// weighExtra judges a key that only the server has. It is sure to come from a template if templates are known to set it.
func (v view) weighExtra(key string, node renderedNode) (counts, sure bool) {
	top, _, _ := strings.Cut(key, ".")
	_, isSet := node.source[strings.ToLower(key)]
	switch {
	case slices.ContainsFunc(prefixes(key), func(above string) bool { return !node.values.Get(above).Literal() }):
		return false, false
	case v.part(key) == partClusterInit:
		return !node.source.HasUnnamedClusterInit(), true
	case v.part(key) == partVolumes:
		return containsFold(shownOfAVolume, key[strings.LastIndex(key, ".")+1:]), true
	case v.part(key) != "", strings.EqualFold(top+".", cctemplate.ConfigurationPrefix):
		return true, true
	case v.fixed:
		// The record of a VM also holds its addresses, its zone and much else that no template gave it.
		return containsFold(knownAttributes, key) && !containsFold(givenToAVM, key), true
	default:
		return true, isSet || containsFold(knownAttributes, top) || containsFold(knownAttributes, key)
	}
}

// union lists the attributes of both records by key, spelt as in the first.
func union(first, second cctemplate.Record) []cctemplate.Attribute {
	both := cctemplate.Record{}
	maps.Copy(both, second)
	maps.Copy(both, first)
	return both.Sorted()
}

// bookkeeping lists what the server itself keeps in a record, by the key's first part.
var bookkeeping = []string{
	"AdType", "ClusterName", "Name", "Template", "IsArray", "Abstract", keyExtends,
	"State", "TargetState", "Status", "StatusMessage", "ActivePhases", "PhaseMap", "LastUpdated", "SessionUpTime",
}

func isBookkeeping(key string) bool {
	first, _, _ := strings.Cut(key, ".")
	return strings.HasPrefix(first, "_") || containsFold(bookkeeping, first) || strings.EqualFold(key, keyMark)
}

func (r rendering) describe(found difference, parameter string) string {
	label := found.key
	if parameter != "" {
		label += " ($" + parameter + ")"
	}
	switch {
	case r.canShow(found.key, parameter, found.written, found.live):
		return fmt.Sprintf("%s is %s on the server and %s in the template", label, spell(found.live), spell(found.written))
	case found.written.Empty():
		return label + " is only on the server"
	default:
		return label + " differs"
	}
}

// publicKeys lists attributes that hold no secret.
var publicKeys = append([]string{
	keyInterruptible, keyMaxPrice, keyMaxCount, keyMaxCoreCount, keyZone, keySlurmPartition, keyInitialCount, keyScaleSetSize,
}, caselessKeys...)

// canShow reports whether values are known to hold no secret, and can be spelt.
func (r rendering) canShow(key, parameter string, a, b cctemplate.Value) bool {
	if r.parameters[strings.ToLower(parameter)].Secret() {
		return false
	}
	public := containsFold(publicKeys, key) || cctemplate.HasPrefix(key, cctemplate.VolumePrefix) && !isSecretName(key)
	return cctemplate.HasPrefix(key, cctemplate.ClusterInitPrefix) ||
		a.Literal() && b.Literal() && (public || a.Kind == cctemplate.Bool && b.Kind == cctemplate.Bool)
}

// spell words a value that canShow has passed. Of those, only a cluster-init version can be Opaque.
func spell(value cctemplate.Value) string {
	if !value.Literal() {
		return cmp.Or(value.Source, value.Text, cctemplate.Unversioned)
	}
	return cmp.Or(value.String(), "unset")
}
