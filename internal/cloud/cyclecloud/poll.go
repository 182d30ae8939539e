package cyclecloud

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// poll repeats a step, less and less often, until it reports nothing pending. Each wait is logged.
func poll(ctx context.Context, goal string, step func() (pending string, err error)) error {
	const first, longest = 100 * time.Millisecond, 15 * time.Second
	start := time.Now()
	for wait := first; ; wait = min(2*wait, longest) {
		pending, err := step()
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", goal, err)
		}
		if pending == "" {
			return nil
		}
		tflog.Info(ctx, fmt.Sprintf("CycleCloud: waiting for %s: %s after %s", goal, pending, time.Since(start).Round(time.Second)))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s, while %s: %w", goal, pending, ctx.Err())
		}
	}
}
