package matrix

import (
	"fmt"
	"slices"

	"github.com/drydock/drydock/reports"
)

// BadgeRow is a row of a table, with a cell for each run.
type BadgeRow struct {
	Name  string
	Cells []Badge
}

// Badge is the text of a cell, and the outcome whose colour and mark it has.
type Badge struct {
	Word string
	Like reports.Outcome
}

// Mark tells the cells apart without colour.
func (b Badge) Mark() string {
	return map[reports.Outcome]string{reports.Passed: "✓", reports.Failed: "✕", reports.Errored: "!", reports.Flaky: "≈"}[b.Like]
}

func verdictBadge(verdict reports.Verdict) Badge {
	like := map[reports.Verdict]reports.Outcome{reports.Conformant: reports.Passed, reports.NotConformant: reports.Failed, reports.Incomplete: reports.NotRun}
	return Badge{string(verdict), like[verdict]}
}

// profileRows returns a row for each profile and for its core promises, and then the facts that limit every verdict.
// It returns nil if no run has profiles.
func profileRows(runs []reports.Run) []BadgeRow {
	var rows []BadgeRow
	// set puts a new row at the given index.
	set := func(name string, at, column int, badge Badge) int {
		r := slices.IndexFunc(rows, func(row BadgeRow) bool { return row.Name == name })
		if r < 0 {
			r, rows = at, slices.Insert(rows, at, BadgeRow{name, slices.Repeat([]Badge{{Word: "-"}}, len(runs))})
		}
		rows[r].Cells[column] = badge
		return r
	}
	for c, run := range runs {
		for _, profile := range run.Profiles() {
			if r := set(profile.Name, len(rows), c, verdictBadge(profile.Verdict)); profile.Core != "" {
				set(profile.Name+" (core)", r+1, c, verdictBadge(profile.Core))
			}
		}
	}
	if rows == nil {
		return nil
	}
	for c, run := range runs {
		if count, total := run.NotJudged(); len(run.Promises) > 0 {
			set("promises not judged", len(rows), c, Badge{Word: fmt.Sprintf("%d of %d", count, total)})
		}
	}
	for c, run := range runs {
		if run.Slowdown > 1 {
			set("slowdown", len(rows), c, Badge{Word: fmt.Sprint(run.Slowdown)})
		}
	}
	return rows
}

// table is what the terminal, Markdown and the picture show of the profiles or of the promises.
type table struct {
	heading string
	rows    []BadgeRow
}

func (m Matrix) tables() []table {
	var tables []table
	if m.Profiles != nil {
		tables = append(tables, table{"Profile", m.Profiles})
	}
	if m.Profiles == nil || !m.ProfilesOnly {
		promises := table{heading: "Promise"}
		for _, row := range m.Rows {
			cells := make([]Badge, len(row.Cells))
			for c, cell := range row.Cells {
				cells[c] = Badge{cell.Word(), cell.Outcome}
			}
			promises.rows = append(promises.rows, BadgeRow{row.ID, cells})
		}
		tables = append(tables, promises)
	}
	return tables
}
