package recovery

import (
	"slices"
	"strings"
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
		"silent":             {nil, time.Second, []interval{{"", theEnd, 0, time.Second}}},
		"silent and quick":   {nil, time.Millisecond, []interval{{"", theEnd, 0, time.Millisecond}}},
		"ends with its line": {one, time.Second + time.Millisecond, []interval{{"", "one", 0, time.Second}}},
		"works on after it":  {one, 3 * time.Second, []interval{{"", "one", 0, time.Second}, {"one", theEnd, 0, 2 * time.Second}}},
	} {
		if got := intervalsOf(&procwatch.Watch{Began: began, Ended: began.Add(c.took), Lines: c.lines}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", what, got)
		}
	}
}

func TestASilentCommandIsKilledThroughout(t *testing.T) {
	const s = time.Second
	want := []interval{{"", theEnd, 0, 2 * s}, {"", theEnd, 2 * s, 2 * s}, {"", theEnd, 4 * s, 2 * s}, {"", theEnd, 6 * s, 2 * s}}
	if got := split([]interval{{"", theEnd, 0, 8 * s}}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := split([]interval{{"", theEnd, 0, s / 2}}); len(got) != 1 {
		t.Errorf("a quick command has the intervals %v", got)
	}
}

func TestACommandThatWasNeverKilledIsNamed(t *testing.T) {
	if err := (&killer{landed: map[string]bool{"start": true, "stop": false}}).tooFew(); err == nil || !strings.HasSuffix(err.Error(), ": stop") {
		t.Errorf("got %v", err)
	}
}
