package progress_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drydock/drydock/internal/progress"
)

func TestOnlyATerminalIsRedrawn(t *testing.T) {
	for _, width := range []int{0, 80} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			reporter := progress.New(&out, width)
			failure := errors.New("broken")
			err := reporter.Step("boot", func() error { time.Sleep(1500 * time.Millisecond); return failure })

			text := out.String()
			if !errors.Is(err, failure) || !strings.HasSuffix(strings.Join(strings.Fields(text), " "), "FAILED boot 1.5s") {
				t.Errorf("width %d: error %v, output %q", width, err, text)
			}
			if redrawn := strings.ContainsAny(text, "\r\x1b"); redrawn != (width > 0) {
				t.Errorf("width %d: output %q", width, text)
			}
			if timings := reporter.Timings(); len(timings) != 1 || timings[0] != (progress.Timing{Name: "boot", Seconds: 1.5}) {
				t.Errorf("timings %v", timings)
			}
		})
	}
}
