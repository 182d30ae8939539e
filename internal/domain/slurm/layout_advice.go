package slurm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/fact"
	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/hardware"
)

// layout is a choice of Sockets and Parameters.
type layout struct {
	sockets int
	kind    SocketKind
}

func (l layout) parameters() string {
	return map[SocketKind]string{KindNUMA: numaAsSocket, KindL3Cache: l3AsSocket}[l.kind]
}

// withLayout returns the node under a layout, and on a version from which PCS detects GPUs by default, since advice
// that stands in the way of the next upgrade would be poor advice.
func (n Node) withLayout(l layout) Node {
	n.Version = fact.Is(max(n.Version.Value, V2605))
	n.Custom.Slurm = Settings{"Sockets": strconv.Itoa(l.sockets), "Parameters": l.parameters(), "Gres": n.Custom.Slurm.Get("Gres")}
	return n
}

// realLayouts lists the layouts that all the instance types really have, and under which their GPUs register.
func (n Node) realLayouts() []layout {
	var layouts []layout
	for _, kind := range []SocketKind{KindSocket, KindNUMA, KindL3Cache} {
		sockets, _ := shared(n.Types.Value, kind.count)
		candidate := layout{sockets, kind}
		trial := n.withLayout(candidate)
		_, drains := trial.draining()
		unproven := slices.ContainsFunc(n.Types.Value, func(spec hardware.Spec) bool { return trial.detectsCores(spec) && spec.NUMANodes == 0 })
		repeats := kind == KindNUMA && slices.Contains(layouts, layout{sockets, KindSocket})
		if sockets > 0 && !drains && !unproven && !repeats {
			layouts = append(layouts, candidate)
		}
	}
	return layouts
}

// layoutAdvice is some sentences, with a leading space, that say which layouts give a clean plan and nodes that register.
func (n Node) layoutAdvice() string {
	if n.Version.Value.Before(V2511) {
		return fmt.Sprintf(" PCS takes Sockets only from Slurm %s.", V2511)
	}
	layouts, closing := n.realLayouts(), ""
	if len(layouts) == 0 {
		return n.adviceWithoutLayout()
	}
	fitting := slices.DeleteFunc(slices.Clone(layouts), func(l layout) bool {
		return slices.ContainsFunc(n.Custom.Gres, n.withLayout(l).missesSockets)
	})
	if len(fitting) > 0 {
		layouts = fitting
	} else {
		closing = " Then make the Cores of each gres record one of those sockets, or leave Cores out."
	}
	var options []string
	for _, l := range layouts {
		options = append(options, n.describe(l))
	}
	return " Use " + strings.Join(options, ", or ") + "." + closing
}

func (n Node) describe(l layout) string {
	text := fmt.Sprintf("Sockets = %d", l.sockets)
	var notes []string
	if l.kind == KindSocket {
		notes = []string{"sockets"}
		if numa, _ := shared(n.Types.Value, KindNUMA.count); numa == l.sockets {
			notes = []string{"sockets and NUMA domains"}
		}
		if n.Custom.Slurm.isSet("Parameters") {
			text += " with no Parameters"
		}
	} else {
		text += fmt.Sprintf(" with Parameters = %q", l.parameters())
	}
	if cores, _ := shared(n.Types.Value, KindCore.count); cores > 0 {
		notes = append(notes, fmt.Sprintf("%d cores each", cores/l.sockets))
	}
	if len(notes) == 0 {
		return text
	}
	return text + " (" + strings.Join(notes, ", ") + ")"
}

func (n Node) adviceWithoutLayout() string {
	if _, differs := shared(n.Types.Value, KindNUMA.count); differs {
		return " No layout fits all its instance types, so give each layout a group of its own."
	}
	return fmt.Sprintf(" Set Sockets to the number of NUMA nodes that lscpu shows on a node, with Parameters = %q.", numaAsSocket)
}
