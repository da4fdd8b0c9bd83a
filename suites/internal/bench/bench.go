// Package bench times cluster managers through their adapters.
package bench

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/drydock/drydock/reports"
)

// Round holds the measurements of one cluster, from its creation to its deletion.
type Round struct {
	// Entrant identifies the tool. Its Figures are not set.
	Entrant reports.Entrant
	Values  map[reports.Measure]float64
}

// Runner measures one tool, on this host or in a test host.
type Runner interface {
	// Prepare fills every cache, so that no round has to.
	Prepare(ctx context.Context) error
	RunRound(ctx context.Context) (Round, error)
}

// Run has the runners take turns, one round at a time, and returns their figures.
func Run(ctx context.Context, runners []Runner, rounds int, progress io.Writer) ([]reports.Entrant, error) {
	for _, runner := range runners {
		if err := runner.Prepare(ctx); err != nil {
			return nil, err
		}
	}
	entrants := make([]reports.Entrant, len(runners))
	for round := range rounds {
		for turn := range runners {
			// The order rotates, so that no tool always runs after the same other tool.
			i := (round + turn) % len(runners)
			result, err := runners[i].RunRound(ctx)
			if err != nil {
				return nil, fmt.Errorf("round %d: %w", round+1, err)
			}
			if entrants[i].Figures == nil {
				entrants[i] = result.Entrant
				entrants[i].Figures = map[reports.Measure]reports.Figure{}
			}
			var said []string
			for _, m := range reports.Measures() {
				if value, measured := result.Values[m]; measured {
					entrants[i].Figures[m], said = entrants[i].Figures[m].With(value), append(said, string(m)+" "+m.Format(value))
				}
			}
			fmt.Fprintf(progress, "round %d of %d, %s: %s\n", round+1, rounds, result.Entrant.Title(), strings.Join(said, ", "))
		}
	}
	return entrants, nil
}
