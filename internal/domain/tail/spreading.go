package tail

// followsLeastLoaded reports whether the recorded jobs went to the emptiest busy node that had room. A replay that
// spreads can come near a bill by luck, so this is asked before spreading is named as the cause of one.
func (w *workload) followsLeastLoaded(node Node) bool {
	// Jobs that waited for a boot start out of the order in which Slurm placed them, so some always seem to break the rule.
	const toleratedShare = 0.15
	busy := newPool(groupElastic, node, node)
	for range w.fixed {
		busy.offer(busy.powerOn(0), noRoom)
	}
	book := func(j *job, change func(room, room) room) {
		for _, node := range j.nodes {
			m := busy.machines[node]
			m.setFree(change(m.free, j.need))
			if w.fixed[node] || m.free == busy.capacity {
				busy.offer(m, noRoom)
			}
		}
	}
	var ends agenda[*job]
	var together []*job
	hadChoice, passedOver := 0, 0
	for i := range w.jobs {
		j := &w.jobs[i]
		for len(together) == 0 && ends.dueBy(j.start) {
			_, ended := ends.pop()
			book(ended, room.plus)
		}
		book(j, room.minus)
		ends.push(j.start+j.duration, j)
		if len(j.nodes) == 1 && j.onFixed == 0 {
			together = append(together, j)
		}
		// An export does not give the order within a second, so such jobs are judged when all are in place.
		if i+1 < len(w.jobs) && w.jobs[i+1].start == j.start {
			continue
		}
		for _, placed := range together {
			own := busy.machines[placed.nodes[0]]
			busy.offer(own, noRoom)
			if rival := busy.leastLoaded(placed.need); rival != nil {
				hadChoice++
				if rival.free[cores] > own.free[cores]+placed.need[cores] {
					passedOver++
				}
			}
			busy.offer(own, own.free)
		}
		together = together[:0]
	}
	return float64(passedOver) <= toleratedShare*float64(hadChoice)
}
