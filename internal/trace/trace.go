// Package trace records what a command spends its time on, for a viewer such as Perfetto.
package trace

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"
)

// Kind sorts spans into groups of rows.
type Kind int

// A viewer shows the kinds in this order, from the top down.
const (
	Step Kind = iota
	Wait
	Command
)

// Trace holds the spans that have ended. It is safe for concurrent use.
type Trace struct {
	began time.Time
	mu    sync.Mutex
	spans []span
}

type span struct {
	kind       Kind
	name       string
	start, end time.Duration
}

type key struct{}

// Start returns a context under which spans are recorded.
func Start(ctx context.Context) (context.Context, *Trace) {
	t := &Trace{began: time.Now()}
	return context.WithValue(ctx, key{}, t), t
}

// Span begins a span if the context has a trace, and returns the function that ends it.
func Span(ctx context.Context, kind Kind, name string) (end func()) {
	t, traced := ctx.Value(key{}).(*Trace)
	if !traced {
		return func() {}
	}
	start := time.Since(t.began)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.spans = append(t.spans, span{kind, name, start, time.Since(t.began)})
	}
}

// event is a complete event of Chrome's Trace Event Format. Times are in microseconds.
type event struct {
	Name     string `json:"name"`
	Category string `json:"cat"`
	Phase    string `json:"ph"`
	Start    int64  `json:"ts"`
	Duration int64  `json:"dur"`
	Process  int    `json:"pid"`
	Row      int    `json:"tid"`
}

// JSON renders the trace. A viewer cannot show spans that overlap in one row, so each takes the first that is free.
func (t *Trace) JSON() ([]byte, error) {
	const rowsOfAKind = 1000
	t.mu.Lock()
	defer t.mu.Unlock()
	slices.SortStableFunc(t.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	events, busyUntil := []event{}, map[int]time.Duration{}
	for _, s := range t.spans {
		row := int(s.kind)*rowsOfAKind + 1
		for busyUntil[row] > s.start {
			row++
		}
		busyUntil[row] = s.end
		events = append(events, event{
			Name: s.name, Category: []string{"step", "wait", "command"}[s.kind], Phase: "X",
			Start: s.start.Microseconds(), Duration: s.end.Microseconds() - s.start.Microseconds(), Process: 1, Row: row,
		})
	}
	return json.Marshal(map[string][]event{"traceEvents": events})
}
