package tail

const chartSlots = 240

// Series is a number of nodes over time: the mean in each of equal slots.
type Series struct {
	From, SlotSeconds int64
	Means             []float64
}

// meter adds up node time, in all and for the chart.
type meter struct {
	series  Series
	seconds float64
}

func newMeter(w *workload, setup Setup) *meter {
	from, to := w.first-setup.BootSeconds, w.last+setup.BootSeconds+setup.IdleSeconds
	slot := max(1, (to-from+chartSlots-1)/chartSlots)
	for _, unit := range []int64{60, 600, secondsPerHour} { // A round length reads better.
		if slot > unit {
			slot = (slot + unit - 1) / unit * unit
		}
	}
	return &meter{series: Series{From: from, SlotSeconds: slot, Means: make([]float64, max(1, (to-from+slot-1)/slot))}}
}

func (m *meter) add(from, to int64, nodes float64) {
	if to <= from || nodes == 0 {
		return
	}
	m.seconds += float64(to-from) * nodes
	s := &m.series
	for slot := (from - s.From) / s.SlotSeconds; from < to && slot < int64(len(s.Means)); slot++ {
		end := min(to, s.From+(slot+1)*s.SlotSeconds)
		s.Means[slot] += nodes * float64(end-from) / float64(s.SlotSeconds)
		from = end
	}
}

func (m *meter) hours() float64 { return m.seconds / secondsPerHour }
