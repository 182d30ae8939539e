package sacct

import (
	"fmt"
	"slices"
	"time"
)

const (
	clockChange = 3600
	daySeconds  = 24 * 3600
)

// settleEnd mends what it can, and reports whether the times are of use.
func (r *record) settleEnd() (bool, error) {
	held := r.elapsed + max(0, r.suspended)
	switch {
	case r.Start == 0:
		return false, nil
	case r.End == 0:
		r.Running = r.active
		if r.elapsed >= 0 {
			r.End = r.Start + held
		}
		return r.Running || r.elapsed >= 0, nil
	case r.startZone != r.endZone && r.elapsed < 0:
		return false, fmt.Errorf("job %.40s starts in %s and ends in %s, and a zone's abbreviation does not tell its offset: "+
			"export with TZ=UTC, or with the Elapsed column", r.ID, r.startZone, r.endZone)
	case r.startZone != r.endZone:
		r.End = r.Start + held
	case r.startZone == zoneUnstated && r.elapsed >= 0 && r.spansClockChange(r.End-r.Start-held):
		r.MaybeSuspended = r.suspended < 0 && r.End > r.Start+held
		r.End = r.Start + held
	}
	return r.End >= r.Start, nil
}

// spansClockChange explains the seconds by which a job's local times are further apart than Slurm counted.
// Elapsed leaves out the time for which a job was suspended, when it still holds its nodes.
func (r *record) spansClockChange(surplus int64) bool {
	return surplus == -clockChange || surplus == clockChange && (r.suspended >= 0 || clocksCanGoForward(r.Start, r.End))
}

// clocksCanGoForward reports whether a span of local time has the small hours of a Friday, Saturday or Sunday
// in the spring of either hemisphere.
func clocksCanGoForward(from, to int64) bool {
	const smallHours = 4 * 3600
	for midnight := from / daySeconds * daySeconds; midnight <= to; midnight += daySeconds {
		day := time.Unix(midnight, 0).UTC()
		if from < midnight+smallHours && slices.Contains([]time.Weekday{time.Friday, time.Saturday, time.Sunday}, day.Weekday()) &&
			slices.Contains([]time.Month{time.March, time.April, time.September, time.October}, day.Month()) {
			return true
		}
	}
	return false
}
