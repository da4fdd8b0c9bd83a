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

// SVG renders the table alone, as a picture for a README.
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

	x := margin
	for r, row := range m.Rows {
		write(margin, headerLines+r, row.ID, "", "")
		x = max(x, margin+len(row.ID)*letterWidth)
	}
	for c, column := range m.Columns {
		place := strings.TrimPrefix(column.Title, column.Tool+" ")
		width := margin + letterWidth*max(len(column.Tool), len(place), len(reports.Unsupported))
		write(x, 0, column.Tool, "", "bold")
		write(x, 1, place, quiet, "")
		for r, row := range m.Rows {
			cell := row.Cells[c]
			colour, coloured := colours[cell.Outcome]
			if coloured {
				p.Boxes = append(p.Boxes, box{x, top(headerLines + r), width - 2, lineHeight - 2, colour.fill})
			}
			write(x, headerLines+r, cell.Word(), cmp.Or(colour.ink, quiet), "")
		}
		x += width
	}
	height := top(headerLines+len(m.Rows)) + margin
	p.Width, p.ViewBox = x+margin, fmt.Sprintf("0 0 %d %d", x+margin, height)
	p.Boxes[0] = box{Width: p.Width, Height: height, Fill: "#fff"}
	content, err := xml.MarshalIndent(p, "", " ")
	return append(content, '\n'), err
}
