// Package cli holds the fault tests that need a real CLI: an interrupt, trace logs and old state files.
package cli
