package matrix

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/drydock/drydock/reports"
)

// Text renders the matrix for a terminal.
func (m Matrix) Text() string {
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	// Each title takes two lines, so that a full matrix fits.
	tools, drivers := "", ""
	for _, column := range m.Columns {
		tool, driver, _ := strings.Cut(column.Title, " on ")
		tools, drivers = tools+"\t"+tool, drivers+"\t"+driver
	}
	for i, table := range m.tables() {
		if i > 0 {
			fmt.Fprintln(aligned)
		}
		fmt.Fprintf(aligned, "%s\n%s%s\n", tools, strings.ToLower(table.heading), drivers)
		for _, row := range table.rows {
			fmt.Fprint(aligned, row.Name)
			for _, cell := range row.Cells {
				fmt.Fprint(aligned, "\t", cell.Word)
			}
			fmt.Fprintln(aligned)
		}
	}
	_ = aligned.Flush() // Writing to a strings.Builder cannot fail.

	for _, cell := range m.listedProblems() {
		first, _, _ := strings.Cut(cell.Message, "\n")
		fmt.Fprintf(&out, "\n%s, %s: %s\n    %s\n", cell.Column.Title, cell.ID, cell.Word(), first)
		if evidence := cell.Column.Evidence[cell.ID]; evidence != "" {
			fmt.Fprintf(&out, "    Evidence: %s\n", evidence)
		}
	}
	out.WriteString("\n")
	for _, column := range m.Columns {
		fmt.Fprintf(&out, "%s: %s\n", column.Title, strings.Join(append([]string{column.Counts(), column.Coverage()}, column.Caveats()...), "\n    "))
	}
	return reports.Plain(out.String())
}

// These keep the output within the 1 MiB limit of a GitHub Actions job summary.
const (
	maxSummaryProblems = 40
	maxSummaryMessage  = 3000
)

// Markdown renders the matrix for a job summary.
func (m Matrix) Markdown() string {
	var out strings.Builder
	out.WriteString("## Lifecycle conformance\n\n")
	for _, table := range m.tables() {
		out.WriteString(m.markdownTable(table) + "\n")
	}
	for _, column := range m.Columns {
		fmt.Fprintf(&out, "- **%s**: %s\n", inline(column.Title), inline(strings.Join(append([]string{column.Counts(), column.Coverage(), column.Facts()}, column.Caveats()...), ". ")))
	}
	for i, cell := range m.listedProblems() {
		if i == maxSummaryProblems {
			out.WriteString("\nThe web page has the others.\n")
			break
		}
		message := cell.Message[:min(len(cell.Message), maxSummaryMessage)]
		if cell.Rerun != "" {
			message += "\n\nRerun: " + cell.Rerun
		}
		fmt.Fprintf(&out, "\n<details><summary>%s</summary><pre>%s</pre></details>\n",
			block(fmt.Sprintf("%s, %s: %s", cell.Column.Title, cell.ID, cell.Word())), block(message))
	}
	return out.String()
}

func (m Matrix) markdownTable(t table) string {
	var out strings.Builder
	fmt.Fprintf(&out, "| %s |", t.heading)
	for _, column := range m.Columns {
		fmt.Fprintf(&out, " %s |", inline(column.Title))
	}
	fmt.Fprintf(&out, "\n|---|%s\n", strings.Repeat("---|", len(m.Columns)))
	for _, row := range t.rows {
		fmt.Fprintf(&out, "| %s |", inline(row.Name))
		for _, cell := range row.Cells {
			word := strings.TrimSpace(cell.Mark() + " " + cell.Word)
			if cell.Like.Bad() {
				word = "**" + word + "**"
			}
			fmt.Fprintf(&out, " %s |", word)
		}
		out.WriteString("\n")
	}
	return out.String()
}

// inline escapes text so that it is not read as Markdown or HTML within a line.
func inline(text string) string {
	return regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$@#]").ReplaceAllString(strings.Join(strings.Fields(reports.Plain(text)), " "), `\$0`)
}

// block escapes text for an HTML block. It encodes newlines, because an empty line would end the block in Markdown.
func block(text string) string {
	return strings.ReplaceAll(html.EscapeString(reports.Plain(text)), "\n", "&#10;")
}
