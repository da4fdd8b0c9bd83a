package cli

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"text/tabwriter"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/selfcheck"
)

//go:embed promises.md.tmpl
var promisesPage string

type listedPromise struct {
	ID      string         `json:"id"`
	Level   reports.Level  `json:"level"`
	Profile string         `json:"profile"`
	Promise string         `json:"promise"`
	Needs   []tool.Feature `json:"needs"`
	// Saboteurs are the IDs of the selfcheck's specs that show that the promise can fail.
	Saboteurs []string `json:"saboteurs"`
}

func (s Suite) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the promises", Args: cobra.NoArgs}
	format := cmd.Flags().StringP("output", "o", "text", "text, json or markdown")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var list []listedPromise
		for _, p := range s.specs().Promises() {
			list = append(list, listedPromise{p.ID, p.Level, p.Profile, p.Text, append([]tool.Feature{}, p.Needs...), selfcheck.Saboteurs(p.ID)})
		}
		switch out := cmd.OutOrStdout(); *format {
		case "text":
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, p := range list {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.ID, p.Level, p.Profile, p.Promise)
			}
			return table.Flush()
		case "json":
			encoder := json.NewEncoder(out)
			encoder.SetIndent("", "  ")
			return encoder.Encode(list)
		case "markdown":
			return template.Must(template.New("page").Parse(promisesPage)).Execute(out, list)
		}
		return fault.New(fault.BadInput, "--output=%q is not a format", *format).Advise("Choose from: text, json, markdown.")
	}
	return cmd
}
