package recovery

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/suites/internal/framework"
)

// command is one action of the tool.
type command func(context.Context) error

// stretch is the time between two lines of a command's output, which is how a tool names its steps.
type stretch struct {
	// after and before are the lines' shapes. The first stretch comes after "", and the last may come before theEnd.
	after, before string
	length        time.Duration
}

const theEnd = "(the end)"

// shape is a line without what differs from run to run.
func shape(line string) string {
	return strings.Join(strings.Fields(regexp.MustCompile(`[\d.]+s?`).ReplaceAllString(line, "")), " ")
}

// rehearse runs the command undisturbed, and returns its stretches.
func rehearse(ctx context.Context, run command) []stretch {
	GinkgoHelper()
	watch := &procwatch.Watch{}
	framework.Must(run(watch.On(ctx)))
	return stretchesOf(watch)
}

// stretchesOf returns at least one, also for a command that printed nothing.
func stretchesOf(watch *procwatch.Watch) []stretch {
	// What is printed this close to the end is the result.
	const result = 50 * time.Millisecond
	var stretches []stretch
	last := procwatch.Line{At: watch.Began}
	for _, line := range watch.Lines {
		if !slices.ContainsFunc(stretches, func(s stretch) bool { return s.before == shape(line.Text) }) {
			stretches = append(stretches, stretch{shape(last.Text), shape(line.Text), line.At.Sub(last.At)})
		}
		if last = line; watch.Ended.Sub(line.At) < result {
			break
		}
	}
	if rest := watch.Ended.Sub(last.At); rest >= result || stretches == nil {
		stretches = append(stretches, stretch{shape(last.Text), theEnd, rest})
	}
	return stretches
}

// killer kills a tool's commands, and counts how often.
type killer struct {
	random *rand.Rand
	kills  int
}

// during kills the command at a random moment of the stretch. If that has passed sooner than
// in the rehearsal, the kill comes later or not at all, and the step's text says so.
func (k *killer) during(ctx context.Context, name string, s stretch, run command) {
	GinkgoHelper()
	printed := func(lines []procwatch.Line, want string) bool {
		return want == "" || slices.ContainsFunc(lines, func(line procwatch.Line) bool { return shape(line.Text) == want })
	}
	watch := &procwatch.Watch{Signal: os.Kill, When: func(lines []procwatch.Line) bool { return printed(lines, s.after) }}
	// A timer is not exact enough for a short one.
	if s.length > 100*time.Millisecond {
		watch.Delay = time.Duration(k.random.Float64() * 0.6 * float64(s.length))
	}
	err := run(watch.On(ctx))
	if watch.Signalled.IsZero() {
		By(fmt.Sprintf("%s ended before it could be killed on its way to %q", name, s.before))
		framework.Must(err)
		return
	}
	k.kills++
	where := "before"
	if printed(watch.Lines, s.before) {
		where = "just after"
	}
	By(fmt.Sprintf("kill %d: %s, %s %q", k.kills, name, where, s.before))
}
