package nodearray

import (
	"maps"
	"strings"
	"sync"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/cctemplate"
)

// Ledger notes the arrays of one run, so that each is checked against those
// planned before it. The CLI's order varies, so the check before the write has
// the last word. The zero value is ready to use.
type Ledger struct {
	mu       sync.Mutex
	planned  map[string]map[string]*Spec
	held     map[[2]string]bool
	upgrades []upgrade
	// parameters holds template_parameters by cluster, and then by array.
	parameters map[string]map[string]map[string]string
}

// An upgrade takes a cluster from one template to another. The second is nil if it is not known.
type upgrade struct {
	cluster  string
	from, to *cctemplate.Cluster
}

// Upgrade notes that an array in this run's state goes from one template to another.
func (l *Ledger) Upgrade(cluster string, from, to *cctemplate.Cluster) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.upgrades = append(l.upgrades, upgrade{cluster: cluster, from: from, to: to})
}

// Previous stands in for the state of a new array: it returns the template that this run leaves for the given one, if any.
func (l *Ledger) Previous(cluster string, template *cctemplate.Cluster) *cctemplate.Cluster {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, u := range l.upgrades {
		if u.cluster == cluster && (u.to == nil || u.to.Template().String() == template.Template().String()) {
			return u.from
		}
	}
	return nil
}

// Plan notes an array, and returns the cluster's earlier entries for Facts.Planned.
func (l *Ledger) Plan(cluster string, spec Spec) map[string]*Spec {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := l.entries(cluster)
	earlier := maps.Clone(entries)
	entries[strings.ToLower(spec.Name)] = &spec
	return earlier
}

// SetParameters notes an array's template_parameters, and returns those of the cluster's arrays so far for Facts.PlannedParameters.
func (l *Ledger) SetParameters(cluster, name string, parameters map[string]string) map[string]map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.parameters == nil {
		l.parameters = map[string]map[string]map[string]string{}
	}
	if l.parameters[cluster] == nil {
		l.parameters[cluster] = map[string]map[string]string{}
	}
	l.parameters[cluster][name] = parameters
	return maps.Clone(l.parameters[cluster])
}

// Leave notes that the plan destroys an array, unless another resource has planned that name.
func (l *Ledger) Leave(cluster, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entries := l.entries(cluster); entries[strings.ToLower(name)] == nil {
		entries[strings.ToLower(name)] = nil
	}
}

func (l *Ledger) entries(cluster string) map[string]*Spec {
	if l.planned == nil {
		l.planned = map[string]map[string]*Spec{}
	}
	if l.planned[cluster] == nil {
		l.planned[cluster] = map[string]*Spec{}
	}
	return l.planned[cluster]
}

// Hold notes that an array is in this run's state.
func (l *Ledger) Hold(cluster, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[[2]string]bool{}
	}
	l.held[[2]string{cluster, strings.ToLower(name)}] = true
}

// Holds reports whether an array is in this run's state, as far as Hold has been told.
func (l *Ledger) Holds(cluster, name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[[2]string{cluster, strings.ToLower(name)}]
}
