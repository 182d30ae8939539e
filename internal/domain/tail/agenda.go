package tail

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
