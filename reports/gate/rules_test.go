package gate_test

import (
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/gate"
)

// trial is a release that the gate lets out, until a test changes something.
type trial struct {
	baseline string
	parts    []reports.Report
	release  gate.Release
}

func (c *trial) edit(old, with string) { c.baseline = strings.Replace(c.baseline, old, with, 1) }

// again adds a second report on the same subject, and returns it.
func (c *trial) again(results string) *reports.Report {
	c.parts = append(c.parts, run("virtualbox", results).Report)
	return &c.parts[len(c.parts)-1]
}

func (c *trial) build(version string) {
	c.release.Version, c.parts[0].ToolVersion = version, version
}

// excuse adds a known failure on line 7.
func (c *trial) excuse(id string) {
	c.edit("knownFailures:\n", "knownFailures:\n      - {id: "+id+", message: slow, reason: It is slow., expires: 2027-03-01}\n")
}

func (c *trial) judge(t *testing.T, partial bool) gate.Verdict {
	t.Helper()
	baseline, err := load(t, c.baseline)
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	for i, part := range c.parts {
		if err := part.Write(filepath.Join(root, "part"+strconv.Itoa(i))); err != nil {
			t.Fatal(err)
		}
	}
	runs, err := reports.Collect(root)
	if err != nil {
		t.Fatal(err)
	}
	c.release.Partial = partial
	return baseline.Judge(runs, c.release)
}

func TestTheGateIsNotFooled(t *testing.T) {
	const day = 24 * time.Hour
	for what, c := range map[string]struct {
		change func(*trial)
		blocks string
		// releaseOnly says that a partial verdict has no block.
		releaseOnly bool
	}{
		"nothing":             {change: func(*trial) {}},
		"a week old":          {change: func(c *trial) { c.parts[0].Started = now().Add(-7 * day) }},
		"older":               {change: func(c *trial) { c.parts[0].Started = now().Add(-7*day - time.Minute) }, blocks: "part0 is from 2027-02-21 23:59 UTC, and maxAgeDays is 7"},
		"older, with leave":   {change: func(c *trial) { c.parts[0].Started = now().Add(-29 * day); c.edit("runs:", "maxAgeDays: 30\nruns:") }},
		"a huge age limit":    {change: func(c *trial) { c.edit("runs:", "maxAgeDays: 999999999\nruns:") }},
		"one part is old":     {change: func(c *trial) { c.again("a/one=passed").Started = now().AddDate(-3, 0, 0) }, blocks: "part1 is from 2024"},
		"undated":             {change: func(c *trial) { c.parts[0].Started = time.Time{} }, blocks: "has no date"},
		"a little clock skew": {change: func(c *trial) { c.parts[0].Started = now().Add(time.Minute) }},
		"one part is ahead":   {change: func(c *trial) { c.again("a/one=passed").Started = now().Add(day) }, blocks: "part1 is dated 2027-03-02 00:00 UTC, which is in the future"},
		"merged, and ahead":   {change: func(c *trial) { c.parts[0].LastStarted = now().Add(day) }, blocks: "in the future"},

		"an older suite":   {change: func(c *trial) { c.parts[0].SuiteVersion = "v4" }, blocks: "version v4 of the suite", releaseOnly: true},
		"a newer suite":    {change: func(c *trial) { c.parts[0].SuiteVersion = "v6" }, blocks: "version v6 of the suite", releaseOnly: true},
		"a devel suite":    {change: func(c *trial) { c.parts[0].SuiteVersion, c.release.SuiteVersion = "(devel)", "(devel)" }, blocks: "own version is (devel)", releaseOnly: true},
		"a devel tool":     {change: func(c *trial) { c.build("(devel)") }, blocks: "(devel), which does not identify", releaseOnly: true},
		"a dirty tool":     {change: func(c *trial) { c.build("v0.0.0-20270228101010-89ae684f00aa+dirty") }, blocks: "does not identify", releaseOnly: true},
		"no version":       {change: func(c *trial) { c.build("") }, blocks: "unknown, which does not identify", releaseOnly: true},
		"a placeholder":    {change: func(c *trial) { c.build("v0.0.0") }, blocks: "does not identify", releaseOnly: true},
		"a pseudo-version": {change: func(c *trial) { c.build("v0.0.0-20270228101010-89ae684f00aa") }},

		"a VM's slowdown": {change: func(c *trial) { c.parts[0].Slowdown = 2 }},
		"a slowed part":   {change: func(c *trial) { c.again("a/one=passed").Slowdown = 3 }, blocks: "multiplied by 3, and the run's maxSlowdown is 2"},
		"slowed, with leave": {change: func(c *trial) {
			c.parts[0].Slowdown = 12
			c.edit("required: true", "required: true\n    maxSlowdown: 12")
		}},
		"another run has leave": {change: func(c *trial) {
			c.parts[0].Slowdown = 12
			c.edit("required: false", "required: false\n    maxSlowdown: 12")
		}, blocks: "maxSlowdown is 2"},

		"a misspelt excuse":          {change: func(c *trial) { c.excuse("a/knwon") }, blocks: "a/knwon, under knownFailures in line 7, is no promise"},
		"a misspelt mustPass":        {change: func(c *trial) { c.edit("- a/two", "- a/tow") }, blocks: "a/tow, under mustPass in line 14, is no promise"},
		"misspelt, in an absent run": {change: func(c *trial) { c.edit("      - a/one\n", "      - a/oen\n") }, blocks: "vmware: a/oen"},
		"the tool's own promise":     {change: func(c *trial) { c.excuse("own/x"); c.parts[0].Promises = []reports.Promise{{ID: "own/x"}} }},
		"an absent tool's promise": {change: func(c *trial) {
			c.edit("version:", "  - {tool: x, driver: y, required: false, mustPass: [own/x]}\nversion:")
		}},
		"a soak of another seed": {change: func(c *trial) { c.excuse("soak/seed-1"); c.again("soak/seed-2=passed") }},
		"upstream did not run":   {change: func(c *trial) { c.excuse("kubernetes/a") }},
		"upstream has it":        {change: func(c *trial) { c.excuse("kubernetes/a"); c.again("kubernetes/a=failed") }},
		"upstream lacks it":      {change: func(c *trial) { c.excuse("kubernetes/b"); c.again("kubernetes/a=passed") }, blocks: "is no promise", releaseOnly: true},

		"another reason":          {change: func(c *trial) { c.parts[0].Results[0].Message = "data was lost" }, blocks: "fails for another reason"},
		"an invisible difference": {change: func(c *trial) { c.edit("message: slow", "message: is\u00a0slow") }, blocks: `match "is\u00a0slow"`},
		"a second reason":         {change: func(c *trial) { c.again("a/known=failed").Results[0].Message = "data was lost" }, blocks: "data was lost"},
		"the reason, further on":  {change: func(c *trial) { c.parts[0].Results[0].Message = "timed out\nit is s\x1b[1mlow" }},
		"a pattern in a block":    {change: func(c *trial) { c.edit("message: slow", "message: |\n          slow") }},
		"flaky, for that reason":  {change: func(c *trial) { c.again("a/known=passed") }},
		"an error is not excused": {change: func(c *trial) { c.parts[0].Results[0].Outcome = reports.Errored }, blocks: "no known failure excuses"},
		"no pattern":              {change: func(c *trial) { c.edit("        message: slow\n", "") }, blocks: `line 7 has a "message"`},
	} {
		for _, partial := range []bool{false, true} {
			trial := trial{baseline: source(t), release: release("v2")}
			trial.again("a/known=failed a/one=passed a/two=passed")
			c.change(&trial)
			want := c.blocks
			if partial && c.releaseOnly {
				want = ""
			}
			if got := trial.judge(t, partial).Blocks; !blocksOnly(got, want) {
				t.Errorf("%s, partial %t: got %q, want %q", what, partial, got, want)
			}
		}
	}
}

func TestNotesSayWhatAnOpenGateLeavesUnproven(t *testing.T) {
	c := trial{baseline: source(t), release: release("v2")}
	c.edit("required: true", "required: true\n    maxSlowdown: 12")
	report := c.again("a/known=failed a/one=passed a/two=passed")
	report.Slowdown, report.Promises = 12, []reports.Promise{{ID: "a/one"}, {ID: "a/new"}}
	verdict := c.judge(t, false)
	for _, want := range []string{"multiplied by 12", "1 of the suite's 2 promises were not judged"} {
		if verdict.Blocks != nil || !slices.ContainsFunc(verdict.Notes, func(f gate.Finding) bool { return strings.Contains(f.Message, want) }) {
			t.Errorf("no %q in %q", want, verdict)
		}
	}
}

func TestErrorsNameTheLineAndKey(t *testing.T) {
	for want, edit := range map[string][2]string{
		`line 11: "mustpass" is not a key of a run`:            {"mustPass", "mustpass"},
		`not valid YAML: line 1: found character`:              {"# What", "```yaml\n# What"},
		`not valid YAML: line 3: found a tab`:                  {"    driver", "\tdriver"},
		`line 2: "maxAge" is not a key of a baseline`:          {"runs:", "maxAge: 7d\nruns:"},
		`line 2: "maxAgeDays" must be a whole number`:          {"runs:", "maxAgeDays: 7d\nruns:"},
		`line 20: "version" must come last`:                    {"version: 1", "version: 1\nmaxAgeDays: 1"},
		`line 20: "version" is not 1`:                          {"version: 1", "version: 2"},
		`line 5: "required" must be true or false`:             {"true", "always"},
		`line 6: "required" is given twice`:                    {"required: true", "required: true\n    required: false"},
		`line 6: "maxSlowdown" must be a whole number`:         {"required: true", "required: true\n    maxSlowdown: 2.5"},
		`line 3: a run needs a value for "required"`:           {"    required: true\n", ""},
		`line 3: "tool" must be text`:                          {"drydock", "[drydock]"},
		`line 15: "runs" lists drydock on virtualbox twice`:    {"vmware", "virtualbox"},
		`line 7: a known failure must be a mapping`:            {"- id: a/known", "- a/known\n      - id: a/known"},
		`line 8: "message" must be a regular expression`:       {"message: slow", "message: slow("},
		`line 8: "message" matches even an empty message`:      {"message: slow", "message: slow|"},
		`line 10: "expires" must be a date as YYYY-MM-DD, not`: {"2027-03-01", "1/3/2027"},
		`line 14: each item of "mustPass" must be the ID`:      {"- a/two", "- id: a/two"},
		`line 18: "mustPass" must be a list`:                   {"      - a/one\n", "      a/one\n"},
	} {
		if _, err := load(t, strings.Replace(source(t), edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoSlipOfTheHandShowsAGoType(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	slips := []string{"", " ", "  ", "- ", ": ", "[", "[]", "{}", "\n", "x", "? ", "<<: ", "~"}
	whole, goType := source(t), regexp.MustCompile(`gate\.[A-Z]|unmarshal|!!|\[\]string|interface|yaml\.Node`)
	for range 1000 {
		at := random.IntN(len(whole))
		content := whole[:at] + slips[random.IntN(len(slips))] + whole[min(at+random.IntN(12), len(whole)):]
		if _, err := load(t, content); err != nil && (goType.MatchString(err.Error()) || !strings.Contains(err.Error(), "line")) {
			t.Fatalf("%v\n%s", err, content)
		}
	}
}

func TestAnchorsMergeKeysAndEmptyItemsLoad(t *testing.T) {
	baseline, err := load(t, "runs:\n-\n- &first {tool: drydock, driver: a, required: yes, mustPass: [x, ~]}\n- {<<: *first, driver: b}\nversion: 1\n")
	if err != nil || len(baseline.Runs) != 2 || baseline.Runs[1].String() != "drydock on b" || !*baseline.Runs[1].Required || !slices.Equal(baseline.Runs[1].MustPass, []string{"x"}) {
		t.Fatalf("got %+v, %v", baseline.Runs, err)
	}
	content, err := baseline.Update([]reports.Run{run("b", "y=passed")})
	if err != nil {
		t.Fatal(err)
	}
	if updated, err := load(t, string(content)); err != nil || !slices.Equal(updated.Runs[1].MustPass, []string{"x", "y"}) {
		t.Errorf("%v\n%s", err, content)
	}
}
