package nodearray

import (
	"slices"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// keyMark closes every section that the provider imports. Its format is released: add fields, and change none.
const keyMark = cctemplate.ConfigurationPrefix + "terraform_provider_hpc"

// mark records what the server's record loses: which attributes are the array's
// own and not inherited. With it any writer can rebuild the section.
type mark struct {
	// name tells an array's own mark from one that it inherited.
	name string
	// owner is a token of the resource that wrote the array.
	owner     string
	scheduler Scheduler
	extends   []string
	keys      []string
	retired   bool
	// amends says that the keys are set in the template's own section of the array.
	amends bool
	// partition and coupled hold those arguments where the scheduler has no key for them.
	partition string
	coupled   bool
	// lasting holds the digests of differences between the template and the cluster that have outlasted an import.
	lasting []string
}

func (m mark) value() cctemplate.Value {
	fields := []string{
		"name=" + m.name,
		"owner=" + m.owner,
		"scheduler=" + string(m.scheduler),
		"extends=" + strings.Join(m.extends, ","),
		"keys=" + strings.Join(m.keys, ","),
	}
	optional := func(field string, wanted bool) {
		if wanted {
			fields = append(fields, field)
		}
	}
	optional("retired=true", m.retired)
	optional("amends=true", m.amends)
	optional("partition="+m.partition, m.partition != "")
	optional("coupled=true", m.coupled)
	optional("lasting="+strings.Join(m.lasting, ","), len(m.lasting) > 0)
	return cctemplate.TextOf(strings.Join(fields, ";"))
}

func (a Array) mark() (mark, bool) {
	fields := map[string]string{}
	for field := range strings.SplitSeq(a.Record.Get(keyMark).String(), ";") {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	if a.Name == "" || !strings.EqualFold(fields["name"], a.Name) {
		return mark{}, false
	}
	return mark{
		name:      fields["name"],
		owner:     fields["owner"],
		scheduler: Scheduler(fields["scheduler"]),
		extends:   cctemplate.TextOf(fields["extends"]).Strings(),
		keys:      cctemplate.TextOf(fields["keys"]).Strings(),
		retired:   fields["retired"] == "true",
		amends:    fields["amends"] == "true",
		partition: fields["partition"],
		coupled:   fields["coupled"] == "true",
		lasting:   cctemplate.TextOf(fields["lasting"]).Strings(),
	}, true
}

// Owner returns the token of the resource that wrote the array, or "" if the provider did not write it.
func (a Array) Owner() string {
	m, _ := a.mark()
	return m.owner
}

// OwnedByAnother reports whether a resource other than the token's has taken the array over.
func (a Array) OwnedByAnother(token string) bool {
	return token != "" && a.Owner() != "" && a.Owner() != token
}

// Retired reports whether a destroy left the array behind disabled, and nobody has enabled it since.
func (a Array) Retired() bool {
	m, _ := a.mark()
	return m.retired && a.Record.Get(keyAutoscale).Is(false)
}

// Disabled reports whether a retired array's limit is zero too, so that not even a user can start a node.
func (a Array) Disabled() bool {
	return a.Retired() && a.Record.Get(keyMaxCount).Same(cctemplate.NumberOf(0))
}

// Definition is a Spec as one resource writes it.
type Definition struct {
	Spec
	Owner string
	// Retired disables the array, as the first step of a destroy.
	Retired bool
}

// FitsInto reports whether a template has all the definition's bases.
func (d Definition) FitsInto(template *cctemplate.Cluster) bool {
	return !slices.ContainsFunc(d.Extends, func(base string) bool {
		_, exists := template.Node(base)
		return !exists
	})
}

// putInto writes the definition into a template, with the mark as one more line.
func (d Definition) putInto(template rendering, live Array, lasting []string) (*cctemplate.Cluster, error) {
	list := d.settings()
	if d.Retired {
		// A refresh may have brought in values that cannot be written. They must not hold up a destroy.
		list = slices.DeleteFunc(list, func(a cctemplate.Attribute) bool {
			return cctemplate.CheckValue(a.Value) != nil || a.Value.Text == changedOutside
		})
		list.put(keyMaxCount, cctemplate.NumberOf(0))
		list.put(keyInitialCount, cctemplate.NumberOf(0))
		list.put(keyInitialCoreCount, cctemplate.Value{})
		list.put(keyAutoscale, cctemplate.BoolOf(false))
		if key := d.queueKeys().autoscale; key != "" {
			list.put(key, cctemplate.BoolOf(false))
		}
	}
	m := mark{name: d.Name, owner: d.Owner, scheduler: d.Scheduler, extends: d.Extends, retired: d.Retired, lasting: lasting}
	if d.queueKeys().partition == "" && d.Partition != d.Name {
		m.partition = d.Partition
	}
	m.coupled = d.queueKeys().tightlyCoupled == "" && d.TightlyCoupled
	m.amends = amends(template.cluster, live)
	if m.amends {
		list = d.amendments(list, template, live)
	}
	for _, attribute := range list {
		if attribute.Key != keyExtends {
			m.keys = append(m.keys, attribute.Key)
		}
	}
	list.put(keyMark, m.value())
	return list.putInto(template.cluster, d.Name, m.amends)
}

func (l *settings) putInto(template *cctemplate.Cluster, name string, amend bool) (*cctemplate.Cluster, error) {
	if amend {
		return template.Amend(name, *l)
	}
	text, err := cctemplate.RenderArray(name, *l)
	if err != nil {
		return nil, err
	}
	return template.With(text)
}

// carryInto rebuilds, with its live values, the section of an array that the provider wrote.
// One that cannot be rebuilt exactly is left out, and the read-back shows whether it survived.
func (a Array) carryInto(template *cctemplate.Cluster) *cctemplate.Cluster {
	m, marked := a.mark()
	if !marked || m.amends && !amends(template, a) {
		return template
	}
	var list settings
	if extends := a.extends(m.extends); len(extends) > 0 {
		list.put(keyExtends, cctemplate.ListOf(extends))
	}
	for _, key := range append(m.keys, keyMark) {
		value := a.Record.Get(key)
		if value.Masked() {
			return template
		}
		if key == keyMachineType {
			value = cctemplate.ListOf(value.Strings())
		}
		list.put(key, value)
	}
	with, err := list.putInto(template, a.Name, m.amends)
	if err != nil {
		return template
	}
	if _, err := with.Resolve(a.Name); err != nil {
		return template
	}
	return with
}

// extends returns the record's bases. Whether status includes them is unconfirmed, hence the fallback.
func (a Array) extends(fallback []string) []string {
	if live := a.Record.Get(keyExtends).Strings(); len(live) > 0 {
		return live
	}
	return fallback
}
