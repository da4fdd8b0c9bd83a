package gate

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/drydock/drydock/reports"
)

// clockSkew is how far the clock of the machine that made a report may be ahead of the gate's.
const clockSkew = time.Hour

// identifies reports whether a version belongs to one state of the source. Two builds that both
// say "(devel)" or "v1.2.0+dirty" may have nothing in common.
func identifies(version string) bool {
	return strings.ContainsAny(version, "123456789") && !regexp.MustCompile(`(?i)devel|dirty|unknown`).MatchString(version)
}

func dirs(run reports.Run) string { return strings.Join(run.Dirs, ", ") }

func (v *Verdict) ownVersion(release Release) {
	if !release.Partial && !identifies(release.SuiteVersion) {
		v.block(Finding{Rule: RuleSuiteVersion, Message: fmt.Sprintf(
			"the gate's own version is %s, which does not identify a commit; use a released binary, or build one with -buildvcs=true in a clone that has no changes",
			cmp.Or(release.SuiteVersion, "unknown"))})
	}
}

func (v *Verdict) toolVersions(runs []reports.Run, release Release) {
	wanted := map[string]string{release.Tool: release.Version}
	for _, run := range runs {
		wanted[run.Tool] = cmp.Or(wanted[run.Tool], run.ToolVersion)
		if run.ToolVersion != wanted[run.Tool] {
			v.block(keyOf(run).finding(RuleToolVersion, "", fmt.Sprintf("%s is of version %s, not %s", dirs(run), cmp.Or(run.ToolVersion, "unknown"), wanted[run.Tool])))
		}
	}
}

// builds checks that a run says which tool it tested, and that the gate's own suite made it.
func (v *Verdict) builds(run reports.Run, release Release) {
	key, suite := keyOf(run), cmp.Or(run.SuiteVersion, "unknown")
	if !identifies(run.ToolVersion) {
		v.blockRelease(release, key.finding(RuleToolVersion, "",
			fmt.Sprintf("%s is of version %s, which does not identify a commit; a release needs one that does", dirs(run), cmp.Or(run.ToolVersion, "unknown"))))
	}
	if run.SuiteVersion != release.SuiteVersion {
		v.blockRelease(release, key.finding(RuleSuiteVersion, "",
			fmt.Sprintf("%s was made by version %s of the suite; a release needs the gate's own, %s", dirs(run), suite, release.SuiteVersion)))
	}
}

// age looks at each part, so that the finding names the directory to remove.
func (v *Verdict) age(run reports.Run, maxDays int, now time.Time) {
	const layout = "2006-01-02 15:04 MST"
	for _, part := range run.Parts() {
		var problem string
		switch {
		case part.Started.IsZero():
			problem = "has no date"
		case part.LatestStart().After(now.Add(clockSkew)):
			problem = fmt.Sprintf("is dated %s, which is in the future; check the clocks", part.LatestStart().UTC().Format(layout))
		case now.Sub(part.Started).Hours()/24 > float64(maxDays):
			problem = fmt.Sprintf("is from %s, and maxAgeDays is %d; run it again or remove it", part.Started.UTC().Format(layout), maxDays)
		default:
			continue
		}
		v.block(keyOf(run).finding(RuleAge, "", dirs(part)+" "+problem))
	}
}

func (v *Verdict) slowdown(entry Entry, run reports.Run) {
	switch {
	case run.Slowdown > entry.MaxSlowdown:
		v.block(entry.finding(RuleSlowdown, "", fmt.Sprintf("every time limit was multiplied by %d, and the run's maxSlowdown is %d", run.Slowdown, entry.MaxSlowdown)))
	case run.Slowdown > reports.MaxSlowdown:
		v.note(entry.finding(RuleSlowdown, "", fmt.Sprintf("every time limit was multiplied by %d, which the run's maxSlowdown allows", run.Slowdown)))
	}
}
