package perrun

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestALockHoldsUpOnlyItsOwnKey(t *testing.T) {
	var locks Locks
	release, err := locks.Acquire(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := locks.Acquire(t.Context(), "b"); err != nil {
		t.Errorf("another key: %v", err)
	}

	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := locks.Acquire(brief, "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a held key gave %v, want a timeout", err)
	}

	release()
	if _, err := locks.Acquire(t.Context(), "a"); err != nil {
		t.Errorf("a released key: %v", err)
	}
}
