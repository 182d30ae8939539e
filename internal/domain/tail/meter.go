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

// demand is what all running jobs hold.
type demand [len(room{})]int64

func (d *demand) add(need room, nodes int) {
	for i, amount := range need {
		d[i] += int64(amount) * int64(nodes)
	}
}

// nodesNeeded is the fewest nodes that could hold the demand if jobs could be cut and moved for free.
func (d *demand) nodesNeeded(capacity room) int {
	var needed int64
	for i, has := range capacity {
		if has > 0 {
			needed = max(needed, (d[i]+int64(has)-1)/int64(has))
		}
	}
	return int(needed)
}

// agenda is a min-heap of timed events. container/heap would allocate for each one.
type agenda[T any] []appointment[T]

type appointment[T any] struct {
	at    int64
	event T
}

func (a agenda[T]) dueBy(t int64) bool { return len(a) > 0 && a[0].at <= t }

func (a *agenda[T]) push(at int64, event T) {
	*a = append(*a, appointment[T]{at, event})
	heap := *a
	for i := len(heap) - 1; i > 0 && heap[i].at < heap[(i-1)/2].at; i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

func (a *agenda[T]) pop() (int64, T) {
	first, last := (*a)[0], len(*a)-1
	(*a)[0] = (*a)[last]
	*a = (*a)[:last]
	heap := *a
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].at < heap[child].at {
			child++
		}
		if heap[i].at <= heap[child].at {
			break
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
	return first.at, first.event
}
