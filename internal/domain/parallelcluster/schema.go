package parallelcluster

import (
	_ "embed" // for the table of policies
	"strings"
	"sync"
)

// policy says when ParallelCluster lets a key change. The values are the words of update_policies.txt.
type policy string

const (
	// policyByKey is for a section whose keys are judged one by one, also when it comes or goes as a whole.
	policyByKey             policy = "by-key"
	policyLive              policy = "live"
	policyStrategy          policy = "strategy"
	policyPlacement         policy = "placement"
	policySubnets           policy = "subnets"
	policyResize            policy = "resize"
	policyStorage           policy = "storage"
	policyStop              policy = "stop"
	policyStopToRemove      policy = "stop-to-remove"
	policyStopAll           policy = "stop-all"
	policyStopLogin         policy = "stop-login"
	policyStopLoginToRemove policy = "stop-login-to-remove"
	policyStopPool          policy = "stop-pool"
	policyNever             policy = "never"
	// policyUnknown is for a key that the table lacks.
	policyUnknown policy = "unknown"
)

// field is a key of the configuration. One without fields of its own is compared as a whole.
type field struct {
	policy policy
	// id is the key by which the entries of a list are matched.
	id     string
	fields map[string]*field
}

//go:embed update_policies.txt
var policyTable string

var schema = sync.OnceValue(func() *field {
	const indent = 2
	ancestors := []*field{{}}
	for line := range strings.Lines(policyTable) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		ancestors = ancestors[:1+(len(line)-len(strings.TrimLeft(line, " ")))/indent]
		parent := ancestors[len(ancestors)-1]
		if parent.fields == nil {
			parent.fields = map[string]*field{}
		}
		keys, word, hasOwn := strings.Cut(strings.TrimSpace(line), ": ")
		for key := range strings.FieldsSeq(keys) {
			name, id, _ := strings.Cut(strings.TrimSuffix(key, "]"), "[")
			added := &field{policy: parent.policy, id: id}
			if hasOwn {
				added.policy = policy(word)
			}
			parent.fields[name], ancestors = added, append(ancestors, added)
		}
	}
	return ancestors[0]
})
