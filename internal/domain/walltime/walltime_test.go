package walltime

import (
	"testing"
	"time"
)

func TestParseAndFormat(t *testing.T) {
	for text, want := range map[string]string{
		"90": "01:30:00", "5:30": "00:05:30", "72:00:00": "3-00:00:00", "2-12": "2-12:00:00", "2-1:30": "2-01:30:00",
		"125-00:00:01": "125-00:00:01", "1h30m": "01:30:00", "infinite": "UNLIMITED", "0": "00:00:00",
	} {
		if got, err := Parse(text); err != nil || Format(got) != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, Format(got), err, want)
		}
	}
	for _, text := range []string{"", "-1", "-1h", "1:2:3:4", "1-", "1.5", "2d", "4000000000-00", "1: 2"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %s, want an error", text, got)
		}
	}
}

func TestShort(t *testing.T) {
	for d, want := range map[time.Duration]string{0: "0s", 30 * time.Second: "30s", 10 * time.Minute: "10m", 4 * time.Hour: "4h", 90 * time.Minute: "1h30m"} {
		if got := Short(d); got != want {
			t.Errorf("Short(%s) = %s, want %s", d, got, want)
		}
	}
}
