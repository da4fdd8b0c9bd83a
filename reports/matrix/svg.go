package matrix

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/drydock/drydock/reports"
)

// Sizes are in pixels. letterWidth is an estimated upper bound, since the viewer's font is unknown.
const (
	letterWidth = 8
	lineHeight  = 20
	margin      = 12
)

type picture struct {
	XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
	ViewBox string   `xml:"viewBox,attr"`
	Width   int      `xml:"width,attr"`
	Style   string   `xml:"style,attr"`
	Boxes   []box    `xml:"rect"`
	Labels  []label  `xml:"text"`
}

type box struct {
	X      int    `xml:"x,attr"`
	Y      int    `xml:"y,attr"`
	Width  int    `xml:"width,attr"`
	Height int    `xml:"height,attr"`
	Fill   string `xml:"fill,attr"`
}

type label struct {
	X      int    `xml:"x,attr"`
	Y      int    `xml:"y,attr"`
	Fill   string `xml:"fill,attr,omitempty"`
	Weight string `xml:"font-weight,attr,omitempty"`
	Text   string `xml:",chardata"`
}

// SVG renders the tables, as a picture for a README.
func (m Matrix) SVG() ([]byte, error) {
	const quiet, headerLines = "#59636e", 2
	colours := map[reports.Outcome]struct{ ink, fill string }{
		reports.Passed: {"#0f6b2f", "#ddf4e4"}, reports.Failed: {"#a4141d", "#ffe2e0"}, reports.Flaky: {"#a4141d", "#ffe2e0"},
		reports.Errored: {"#7a4b00", "#fff0c2"}, reports.NotRun: {"#7a4b00", "#fff0c2"},
	}
	p := picture{Style: "font: 13px sans-serif", Boxes: []box{{}}}
	top := func(line int) int { return margin + line*lineHeight }
	write := func(x, line int, text, ink, weight string) {
		p.Labels = append(p.Labels, label{x + 6, top(line) + 14, ink, weight, reports.Plain(text)})
	}

	// An empty row separates the tables.
	var rows []BadgeRow
	for _, table := range m.tables() {
		if rows != nil {
			rows = append(rows, BadgeRow{})
		}
		rows = append(rows, table.rows...)
	}
	x := margin
	for r, row := range rows {
		if row.Name != "" {
			write(margin, headerLines+r, row.Name, "", "")
		}
		x = max(x, margin+len(row.Name)*letterWidth)
	}
	for c, column := range m.Columns {
		place := strings.TrimPrefix(column.Title, column.Tool+" ")
		width := margin + letterWidth*max(len(column.Tool), len(place), len(reports.NotConformant)-1) // Its letters are narrow.
		write(x, 0, column.Tool, "", "bold")
		write(x, 1, place, quiet, "")
		for r, row := range rows {
			if row.Cells == nil {
				continue
			}
			colour, coloured := colours[row.Cells[c].Like]
			if coloured {
				p.Boxes = append(p.Boxes, box{x, top(headerLines + r), width - 2, lineHeight - 2, colour.fill})
			}
			write(x, headerLines+r, row.Cells[c].Word, cmp.Or(colour.ink, quiet), "")
		}
		x += width
	}
	lines := headerLines + len(rows)
	// A picture is shown without the report, so it says itself where the set-up was not a user's.
	for _, column := range m.Columns {
		if column.Host.Setup == "" {
			continue
		}
		lines++
		for _, text := range wrap(column.Title+": "+column.Host.Setup, (x-margin)/letterWidth) {
			write(margin, lines, text, quiet, "")
			lines++
		}
	}
	height := top(lines) + margin
	p.Width, p.ViewBox = x+margin, fmt.Sprintf("0 0 %d %d", x+margin, height)
	p.Boxes[0] = box{Width: p.Width, Height: height, Fill: "#fff"}
	content, err := xml.MarshalIndent(p, "", " ")
	return append(content, '\n'), err
}

// wrap breaks text between words into lines of about width bytes.
func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
