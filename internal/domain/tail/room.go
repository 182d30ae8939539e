package tail

// room is an amount of cores and GPUs, in thousandths so that a job divides evenly among its nodes, and of MiB.
type room [3]int32

// The members of a room.
const (
	cores = iota
	gpus
	memory
)

const thousandths = 1000

func (r room) holds(need room) bool { return r[0] >= need[0] && r[1] >= need[1] && r[2] >= need[2] }
func (r room) plus(o room) room     { return room{r[0] + o[0], r[1] + o[1], r[2] + o[2]} }
func (r room) minus(o room) room    { return room{r[0] - o[0], r[1] - o[1], r[2] - o[2]} }

// shareOf is the largest part that r takes of any resource of whole.
func (r room) shareOf(whole room) float64 {
	share := 0.0
	for i, amount := range whole {
		if amount > 0 {
			share = max(share, float64(r[i])/float64(amount))
		}
	}
	return share
}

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
