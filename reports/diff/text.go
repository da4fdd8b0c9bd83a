package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drydock/drydock/reports"
)

// Text renders the differences for a terminal.
func (d Diff) Text() string {
	var out strings.Builder
	labels := map[Kind]string{Regression: "REGRESSION", NewFailure: "new failure", Fix: "fix", Changed: "changed"}
	for _, c := range d.Runs {
		fmt.Fprintf(&out, "%s\n  old: %s\n  new: %s\n", c.Name, c.Old.text(), c.New.text())
		if c.Old != nil && c.New != nil && c.New.Started.Before(c.Old.Started) {
			out.WriteString("  The new run began before the old one. Check the order of the arguments.\n")
		}
		for _, change := range c.Changes {
			fmt.Fprintf(&out, "  %-11s  %-26s %s -> %s\n", labels[change.Kind], change.ID, change.Old, change.New)
			if first, _, _ := strings.Cut(change.Message, "\n"); first != "" {
				fmt.Fprintf(&out, "      %s\n", first)
			}
			if change.Rerun != "" {
				fmt.Fprintf(&out, "      Rerun: %s\n", change.Rerun)
			}
		}
		for _, p := range c.Profiles {
			fmt.Fprintf(&out, "  %-11s  %-26s %s -> %s\n", "profile", p.Name, p.Old, p.New)
		}
		if len(c.Changes) == 0 {
			out.WriteString("  No outcome changed.\n")
		}
		if c.StillFailing != nil {
			fmt.Fprintf(&out, "  Still failing: %s\n", strings.Join(c.StillFailing, ", "))
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "Regressions: %d, new failures: %d, fixes: %d\n", d.Regressions, d.NewFailures, d.Fixes)
	return reports.Plain(out.String())
}

func (s *Side) text() string {
	if s == nil {
		return "no report"
	}
	text := fmt.Sprintf("%s, Kubernetes %s, suite %s, %s", cmp.Or(s.ToolVersion, "unknown"), cmp.Or(s.KubernetesVersion, "unknown"),
		cmp.Or(s.SuiteVersion, "unknown"), s.Started.UTC().Format("2006-01-02 15:04 MST"))
	if s.Slowdown > 1 {
		text += fmt.Sprint(", slowdown ", s.Slowdown)
	}
	return text
}
