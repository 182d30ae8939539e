package sacct

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/hpc-tf/terraform-provider-hpc/internal/domain/walltime"
)

// maxAmount keeps sums over all jobs far from overflow.
const maxAmount = 1 << 40

var (
	errCount    = errors.New("expected a whole number without separators")
	errAmount   = errors.New("expected a number, with or without K, M, G, T or P")
	errDuration = errors.New("expected [days-]hours:minutes:seconds")
)

func isUnset(text string) bool {
	return !startsWithDigit(text) && isOneOf(text, "", "Unknown", "None", "N/A", "NA", "NaN", "NaT", "null", "(null)", "-")
}

func isOneOf(text string, words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}

func isActive(state string) bool {
	return isOneOf(state, "", "RUNNING", "R", "SUSPENDED", "S", "COMPLETING", "CG", "CONFIGURING", "CF")
}

func isNodeFail(state string) bool { return isOneOf(state, "NODE_FAIL", "NF") }

// parseCount reads "12", a data frame's "12.0" and sacct's "1.50K". It refuses "1.000", which may be a thousand.
func parseCount(text string) (int64, error) {
	if isUnset(text) {
		return 0, nil
	}
	if !strings.HasSuffix(text, "K") && !strings.HasSuffix(text, "M") {
		if text = strings.TrimSuffix(text, ".0"); strings.Contains(text, ".") {
			return 0, errCount
		}
	}
	count, err := parseAmount(text, 1, 1)
	if err != nil {
		return 0, errCount
	}
	return count, nil
}

// parseAmount reads a number in powers of 1024. Plain is the worth of one without a suffix.
func parseAmount(text string, plain, unit float64) (int64, error) {
	if !startsWithDigit(text) {
		return 0, errAmount
	}
	scale := plain
	if power := strings.IndexByte("KMGTPkmgtp", text[len(text)-1]); power >= 0 {
		scale, text = math.Ldexp(1, 10*(power%5+1)), text[:len(text)-1]
	}
	number, err := strconv.ParseFloat(text, 64)
	if number *= scale / unit; err != nil || number > maxAmount {
		return 0, errAmount
	}
	return int64(math.Round(number)), nil
}

func parseElapsed(text string) (int64, error) {
	if isUnset(text) || strings.EqualFold(text, "INVALID") {
		return -1, nil
	}
	elapsed, err := walltime.Parse(text)
	if err != nil || !strings.Contains(text, ":") {
		return 0, errDuration
	}
	return int64(elapsed / time.Second), nil
}

func parseLimit(text string) (time.Duration, error) {
	if isUnset(text) || isOneOf(text, "Partition_Limit", "INVALID") {
		return walltime.Unlimited, nil
	}
	limit, err := walltime.Parse(strings.TrimSuffix(text, ".0"))
	if err != nil {
		return 0, errDuration
	}
	if limit == 0 {
		return walltime.Unlimited, nil
	}
	return limit, nil
}

// resources is what a job was allocated, or asked for.
type resources struct {
	cpus, memoryMiB        int64
	untypedGPUs, typedGPUs int64
}

// size does not add the two counts of GPUs, since the typed ones repeat the untyped.
func (r resources) size() Size {
	return Size{CPUs: r.cpus, GPUs: max(r.untypedGPUs, r.typedGPUs), MemoryMiB: r.memoryMiB}
}

// field returns where a trackable resource is counted, or nil if it is of no use.
func (r *resources) field(name string) *int64 {
	switch {
	case name == "cpu":
		return &r.cpus
	case name == "mem":
		return &r.memoryMiB
	case name == "gres/gpu":
		return &r.untypedGPUs
	case strings.HasPrefix(name, "gres/gpu:"):
		return &r.typedGPUs
	}
	return nil
}

func parseTRES(text string) (resources, error) {
	var size resources
	if isUnset(text) {
		return size, nil
	}
	for entry := range strings.SplitSeq(text, ",") {
		name, value, paired := strings.Cut(strings.TrimSpace(entry), "=")
		if !paired {
			return size, errors.New("expected pairs such as cpu=8,mem=64G")
		}
		field, unit := size.field(strings.ToLower(name)), 1.0
		if field == nil {
			continue
		}
		if field == &size.memoryMiB {
			unit = 1 << 20
		}
		amount, err := parseAmount(value, unit, unit)
		if err != nil {
			return size, fmt.Errorf("%s: %w", name, err)
		}
		*field = min(*field+amount, maxAmount)
	}
	return size, nil
}
