package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var peakResident = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// providerPeakMiB watches the CLI's children through /proc during a plan of its own, which is not timed.
func (s *subject) providerPeakMiB(ctx context.Context) (string, error) {
	plan := s.command(ctx, "plan")
	if err := plan.Start(); err != nil {
		return "", err
	}
	done := make(chan error)
	go func() { done <- plan.Wait() }()
	peak := 0
	for {
		select {
		case err := <-done:
			if peak == 0 {
				return "not measured: needs Linux", err
			}
			return strconv.Itoa(peak / 1024), err
		case <-time.After(2 * time.Millisecond):
			peak = max(peak, largestChildKiB(plan.Process.Pid))
		}
	}
}

// largestChildKiB ignores read errors, since processes and threads end while it looks.
func largestChildKiB(parent int) (largest int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			status, _ := os.ReadFile("/proc/" + child + "/status")
			// Until its exec, a child has the CLI's name and memory.
			if match := peakResident.FindSubmatch(status); match != nil && strings.HasPrefix(string(status), "Name:\tterraform-provi") {
				kib, _ := strconv.Atoi(string(match[1]))
				largest = max(largest, kib)
			}
		}
	}
	return largest
}
