package recovery

import (
	"slices"
	"testing"
	"time"

	"github.com/drydock/drydock/internal/procwatch"
)

func TestIntervalsCoverTheWholeCommand(t *testing.T) {
	began := time.Now()
	one := []procwatch.Line{{Text: "one", At: began.Add(time.Second)}}
	for what, c := range map[string]struct {
		lines []procwatch.Line
		took  time.Duration
		want  []interval
	}{
		"silent":             {nil, time.Second, []interval{{"", theEnd, time.Second}}},
		"silent and quick":   {nil, time.Millisecond, []interval{{"", theEnd, time.Millisecond}}},
		"ends with its line": {one, time.Second + time.Millisecond, []interval{{"", "one", time.Second}}},
		"works on after it":  {one, 3 * time.Second, []interval{{"", "one", time.Second}, {"one", theEnd, 2 * time.Second}}},
	} {
		if got := intervalsOf(&procwatch.Watch{Began: began, Ended: began.Add(c.took), Lines: c.lines}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", what, got)
		}
	}
}
