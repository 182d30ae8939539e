package pcs

import "fmt"

// StalePlan is the error of a write whose object has changed since the plan, in a way that the plan's reader would want to know.
func StalePlan(format string, args ...any) error {
	return fmt.Errorf("it has changed since the plan was made: %s. Nothing was written. Plan again", fmt.Sprintf(format, args...))
}

// GroupWrite is an update that is about to be sent.
type GroupWrite struct {
	// Before and After are the desired forms that the plan showed.
	Before, After Group
	// Remote is the group as it is now, and Next is what the write would make of it.
	Remote, Next Group
}

// Check refuses a write that would do a harm which the plan did not show.
func (w GroupWrite) Check() error {
	current, next := w.Remote.Desired(), w.Next.Desired()
	startsOnDemand := w.Next.PurchaseOption == OnDemand && w.Next.Min > 0 && (w.Remote.PurchaseOption != OnDemand || w.Next.Min > w.Remote.Min)
	switch {
	case w.Next.Max < w.Remote.Max && (current.Max > w.Before.Max || current.PurchaseOption != w.Before.PurchaseOption):
		return StalePlan("it is now %s with a maximum of %d, which this write would lower to %d", current.PurchaseOption, w.Remote.Max, w.Next.Max)
	case next.Min > next.Max:
		return StalePlan("this write would now put its minimum, %d, above its maximum, %d", next.Min, next.Max)
	case startsOnDemand && (next.Min != w.After.Min || next.PurchaseOption != w.After.PurchaseOption):
		return StalePlan("this write would now keep %d On-Demand instances running", next.Min)
	default:
		return nil
	}
}
