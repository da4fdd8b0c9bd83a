package recovery

import (
	"slices"
	"testing"
	"time"

	"github.com/drydock/drydock/internal/procwatch"
)

func TestStretchesCoverTheWholeCommand(t *testing.T) {
	began := time.Now()
	one := []procwatch.Line{{Text: "one", At: began.Add(time.Second)}}
	for what, c := range map[string]struct {
		lines []procwatch.Line
		took  time.Duration
		want  []stretch
	}{
		"silent":             {nil, time.Second, []stretch{{"", theEnd, time.Second}}},
		"silent and quick":   {nil, time.Millisecond, []stretch{{"", theEnd, time.Millisecond}}},
		"ends with its line": {one, time.Second + time.Millisecond, []stretch{{"", "one", time.Second}}},
		"works on after it":  {one, 3 * time.Second, []stretch{{"", "one", time.Second}, {"one", theEnd, 2 * time.Second}}},
	} {
		if got := stretchesOf(&procwatch.Watch{Began: began, Ended: began.Add(c.took), Lines: c.lines}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", what, got)
		}
	}
}
