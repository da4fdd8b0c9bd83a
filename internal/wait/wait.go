// Package wait polls for a condition and can always say why it is not met.
package wait

import (
	"context"
	"errors"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/trace"
)

// Probe returns nil when the condition holds, and otherwise an error that says why it does not. A
// *fault.Error is permanent, and ends the wait at once.
type Probe func(ctx context.Context) error

// Waiter holds the limits of a wait.
type Waiter struct {
	Timeout time.Duration
	// Interval is the least pause between probes, if longer than the usual 50 ms.
	Interval time.Duration
	// Explain, if set, is called periodically during a long wait with the probe's latest error.
	Explain func(what string, reason error)
}

const (
	interval     = 50 * time.Millisecond
	longInterval = 250 * time.Millisecond
	explainEvery = 10 * time.Second
)

// pause grows with the wait: on a busy machine, polls take CPU from what they wait for.
func (w Waiter) pause(waited time.Duration) time.Duration {
	return max(interval, w.Interval, min(waited/25, longInterval))
}

// Progress is an error that a probe returns to show that unfinished work is advancing.
type Progress struct {
	// Mark changes whenever the work has advanced.
	Mark int64
	Text string
}

func (p *Progress) Error() string { return p.Text }

// For polls until the probe succeeds, fails permanently or times out. The timeout starts again if the
// probe reported new Progress within it.
func (w Waiter) For(ctx context.Context, what string, probe Probe) error {
	defer trace.Span(ctx, trace.Wait, what)()
	var mark int64
	for {
		moved := false
		err := w.once(ctx, what, func(ctx context.Context) error {
			err := probe(ctx)
			if progress, ok := errors.AsType[*Progress](err); ok && progress.Mark != mark {
				mark, moved = progress.Mark, true
			}
			return err
		})
		if reason, _ := fault.Explain(err); reason != fault.Timeout || !moved {
			return err
		}
	}
}

func (w Waiter) once(ctx context.Context, what string, probe Probe) error {
	limited, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	quiet := max(explainEvery, w.Timeout/20)
	began := time.Now()
	explainAt := began.Add(quiet)
	var last error
	for {
		err := probe(limited)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, permanent := errors.AsType[*fault.Error](err); permanent {
			return err
		}
		// The error of a probe that the deadline interrupted says less than the previous one, so the
		// previous one is kept.
		if last == nil || limited.Err() == nil {
			last = err
		}
		if w.Explain != nil && time.Now().After(explainAt) {
			w.Explain(what, last)
			explainAt = time.Now().Add(quiet)
		}
		select {
		case <-time.After(w.pause(time.Since(began))):
		case <-limited.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fault.New(fault.Timeout, "waited %s for %s: %w", w.Timeout, what, last).
				Advise("Run 'drydock logs' for detail. On a slow machine, raise --wait-timeout.")
		}
	}
}
