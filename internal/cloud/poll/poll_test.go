package poll

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The clock inside synctest is simulated, so these tests take no time.
func TestAWaitEndsSoonAfterTheChange(t *testing.T) {
	for change := 20 * time.Second; change < 20*time.Minute; change += 7 * time.Second {
		synctest.Test(t, func(t *testing.T) {
			start, checks := time.Now(), 0
			err := Until(t.Context(), func() error {
				checks++
				if time.Since(start) < change {
					return NotYet("it is busy")
				}
				return nil
			})
			overshoot := time.Since(start) - change
			if err != nil || overshoot > min(change/10, 5*time.Second) || checks > 7+int(change.Seconds())/2 {
				t.Errorf("a change of %s took %d checks and %s more: %v", change, checks, overshoot, err)
			}
		})
	}
}

func TestATimeoutSaysWhatWasAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		err := Until(ctx, func() error { return NotYet("it is busy") })
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "after 1m0s while it is busy") {
			t.Errorf("got %v", err)
		}
	})
}
