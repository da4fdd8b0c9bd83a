// Package bench times cluster managers through their adapters.
package bench

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/drydock/drydock/reports"
)

// Round is what one life of a cluster measured.
type Round struct {
	// Entrant has no figures.
	Entrant reports.Entrant
	Values  map[reports.Measure]float64
}

// Player plays rounds, on this host or on another.
type Player interface {
	// Prepare fills every cache, so that no round has to.
	Prepare(ctx context.Context) error
	Play(ctx context.Context) (Round, error)
}

// Run has the players take turns, one at a time.
func Run(ctx context.Context, players []Player, rounds int, progress io.Writer) ([]reports.Entrant, error) {
	for _, player := range players {
		if err := player.Prepare(ctx); err != nil {
			return nil, err
		}
	}
	entrants := make([]reports.Entrant, len(players))
	for round := range rounds {
		for turn := range players {
			// Another goes first each time, so that none always meets what the same one left behind.
			i := (round + turn) % len(players)
			played, err := players[i].Play(ctx)
			if err != nil {
				return nil, fmt.Errorf("round %d: %w", round+1, err)
			}
			if entrants[i].Figures == nil {
				entrants[i] = played.Entrant
				entrants[i].Figures = map[reports.Measure]reports.Figure{}
			}
			var said []string
			for _, m := range reports.Measures() {
				if value, measured := played.Values[m]; measured {
					entrants[i].Figures[m], said = entrants[i].Figures[m].With(value), append(said, string(m)+" "+m.Format(value))
				}
			}
			fmt.Fprintf(progress, "round %d of %d, %s: %s\n", round+1, rounds, played.Entrant.Title(), strings.Join(said, ", "))
		}
	}
	return entrants, nil
}
