// Package progress shows named steps with their times.
package progress

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// Timing is how long one finished step took.
type Timing struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// Reporter prints progress. It is safe for concurrent use.
type Reporter struct {
	out io.Writer
	// width is the terminal's, or 0 for plain lines.
	width int

	mu      sync.Mutex
	timings []Timing
}

// New returns a Reporter. With a terminal width above 0 it keeps a live line
// for the current step; otherwise it prints only whole lines.
func New(out io.Writer, width int) *Reporter { return &Reporter{out: out, width: width} }

const (
	redraw = 200 * time.Millisecond
	// heartbeat is how often a running step is printed without a terminal, so that a CI job does not look hung.
	heartbeat = time.Minute
)

// Step runs one named step and prints its outcome and time.
func (r *Reporter) Step(name string, run func() error) error {
	began := time.Now()
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() { r.tick(name, began, done) })
	err := run()
	close(done)
	ticking.Wait()

	took := time.Since(began)
	outcome := "ok"
	if err != nil {
		outcome = "FAILED"
	}
	r.line(fmt.Sprintf("%-6s %-34s %6.1fs", outcome, name, took.Seconds()))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timings = append(r.timings, Timing{Name: name, Seconds: took.Round(time.Millisecond).Seconds()})
	return err
}

// Note prints a remark beside the steps.
func (r *Reporter) Note(format string, args ...any) {
	r.line("       " + strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n         "))
}

// Timings returns the steps finished so far.
func (r *Reporter) Timings() []Timing {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]Timing{}, r.timings...)
}

func (r *Reporter) tick(name string, began time.Time, done <-chan struct{}) {
	period := heartbeat
	if r.width > 0 {
		period = redraw
	}
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		text := fmt.Sprintf("%-6s %-34s %6.1fs", "...", name, time.Since(began).Seconds())
		if r.width == 0 {
			r.line(text)
			continue
		}
		// A line that wraps could not be erased.
		r.print(text[:min(len(text), r.width-1)])
	}
}

func (r *Reporter) line(text string) { r.print(text + "\n") }

func (r *Reporter) print(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.width > 0 {
		text = "\r\x1b[K" + text
	}
	_, _ = io.WriteString(r.out, text)
}
