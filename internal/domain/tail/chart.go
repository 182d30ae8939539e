package tail

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// The plot's edges in the SVG's units. The template's viewBox leaves margins around them.
const (
	plotWidth  = 860
	plotHeight = 260
)

// chart is the geometry of the report's picture.
type chart struct {
	Width, Height               int
	Billed, Needed, Recommended string
	NodeTicks, TimeTicks        []tick
}

type tick struct {
	At    string
	Label string
}

func newChart(a *Analysis) chart {
	var recommended Series
	for _, option := range a.Options[1:] {
		if option.Recommended {
			recommended = option.Billed
		}
	}
	highest := slices.Max(slices.Concat([]float64{1}, a.Billed.Means, a.Needed.Means, recommended.Means))
	step := roundStep(highest / 5)
	top := step * math.Ceil(highest/step-1e-9)

	c := chart{Width: plotWidth, Height: plotHeight, TimeTicks: timeTicks(a.Billed)}
	closed := fmt.Sprintf("V%dH0Z", plotHeight)
	c.Billed, c.Needed, c.Recommended = stairs(a.Billed, top)+closed, stairs(a.Needed, top)+closed, stairs(recommended, top)
	for nodes := 0.0; nodes <= top; nodes += step {
		c.NodeTicks = append(c.NodeTicks, tick{At: fmt.Sprintf("%.1f", plotHeight*(1-nodes/top)), Label: figure(nodes)})
	}
	return c
}

// roundStep is the least whole 1, 2 or 5 times a power of ten that is at least the given size.
func roundStep(least float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, step := range []float64{power, 2 * power, 5 * power} {
			if step >= least {
				return step
			}
		}
	}
}

func stairs(s Series, top float64) string {
	var path strings.Builder
	for i, mean := range s.Means {
		command := "V"
		if i == 0 {
			command = "M0 "
		}
		fmt.Fprintf(&path, "%s%.1fH%.1f", command, plotHeight*(1-mean/top), plotWidth*float64(i+1)/float64(len(s.Means)))
	}
	return path.String()
}

func timeTicks(s Series) []tick {
	const (
		mostTicks = 8
		hour      = secondsPerHour
		day       = 24 * hour
	)
	span := s.SlotSeconds * int64(len(s.Means))
	step, format := (span/mostTicks/day+1)*day, "2 Jan 2006"
	for _, finer := range []int64{12 * hour, 6 * hour, 3 * hour, 2 * hour, hour, hour / 4, hour / 12, hour / 60} {
		if span/finer <= mostTicks {
			step, format = finer, "2 Jan 15:04"
		}
	}
	var ticks []tick
	for at := (s.From + step - 1) / step * step; at <= s.From+span; at += step {
		x := plotWidth * float64(at-s.From) / float64(span)
		ticks = append(ticks, tick{At: fmt.Sprintf("%.1f", x), Label: time.Unix(at, 0).UTC().Format(format)})
	}
	return ticks
}
