package tail

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestSmallerNodesAreCountedLikeTodays(t *testing.T) {
	// The type has 64 cores. This cluster counts threads, and does not schedule by memory.
	want := []Node{{InstanceType: "c6i.16xlarge", Cores: 64}, {InstanceType: "c6i.8xlarge", Cores: 32}, {InstanceType: "c6i.4xlarge", Cores: 16}}
	if diff := cmp.Diff(want, smallerNodes(Node{InstanceType: "c6i.32xlarge", Cores: 128})); diff != "" {
		t.Error(diff)
	}
}

func TestOtherFamiliesKeepTheirOwnFigures(t *testing.T) {
	today, listed := Node{InstanceType: "c6i.32xlarge", Cores: 128}, Node{InstanceType: "c6i.32xlarge", Cores: 64}
	if got := (Node{InstanceType: "c7g.4xlarge", Cores: 16}).CountedLike(today, listed); got.Cores != 16 {
		t.Errorf("cores = %d, want 16", got.Cores)
	}
}
