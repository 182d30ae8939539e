// Command plan-bench times offline plans beside Terraform's own floor, and
// prints ratios from that one run. `make bench` sets it up.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

const (
	few  = 200
	many = 2000
)

func main() {
	cli := flag.String("cli", "terraform", "the CLI, whose configuration must supply hpc-tf/hpc")
	rounds := flag.Int("rounds", 15, "how often each plan is timed")
	flag.Parse()
	if err := run(context.Background(), *cli, max(*rounds, 1)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cli string, rounds int) error {
	root, err := os.MkdirTemp("", "plan-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	floor, groups := newSubject(floorKind, few), newSubject(groupKind, few)
	manyFloor, manyGroups := newSubject(floorKind, many), newSubject(groupKind, many)
	subjects := []*subject{floor, groups, manyFloor, manyGroups}
	for _, s := range subjects {
		if err := s.prepare(ctx, cli, root); err != nil {
			return err
		}
	}
	// Rounds are interleaved, so that a change in the machine's load meets every subject alike.
	for range rounds {
		for _, s := range subjects {
			if err := s.time(ctx); err != nil {
				return err
			}
		}
	}
	memory, err := groups.providerPeakMiB(ctx)
	if err != nil {
		return err
	}

	fmt.Printf("| Plan | Median of %d, s | Range, s |\n|---|---|---|\n", rounds)
	for _, s := range subjects {
		fmt.Printf("| %d `%s` | %.2f | %.2f to %.2f |\n", s.count, s.kind.resource, s.median(), slices.Min(s.times).Seconds(), slices.Max(s.times).Seconds())
	}
	fmt.Printf("\n| Figure | Result |\n|---|---|\n")
	fmt.Printf("| Times Terraform's floor | %.1f |\n", groups.median()/floor.median())
	fmt.Printf("| %d groups against %d, less the floor | %.1f |\n", many, few, (manyGroups.median()-manyFloor.median())/(groups.median()-floor.median()))
	fmt.Printf("| Provider's peak memory, MiB | %s |\n", memory)
	return nil
}

func (s *subject) median() float64 {
	return slices.Sorted(slices.Values(s.times))[len(s.times)/2].Round(time.Millisecond).Seconds()
}
