package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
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

// interval is the time between two lines of a command's output. It stands for one step of the tool.
type interval struct {
	// after and before are the two lines, as shape returns them. The first interval
	// comes after "", and the last may come before theEnd.
	after, before string
	// skip is the part of the step that earlier intervals cover.
	skip, length time.Duration
}

const theEnd = "(the end)"

// shape removes the numbers and durations from a line, since they differ from run to run.
func shape(line string) string {
	return strings.Join(strings.Fields(regexp.MustCompile(`[\d.]+s?`).ReplaceAllString(line, "")), " ")
}

// timeSteps runs the command to its end, and returns its intervals.
func timeSteps(ctx context.Context, run command) []interval {
	GinkgoHelper()
	watch := &procwatch.Watch{}
	framework.Must(run(watch.On(ctx)))
	return split(intervalsOf(watch))
}

// split halves the longest interval until there are enough, so that a tool that prints little is killed as often as another.
func split(intervals []interval) []interval {
	const enough, shortest = 4, 500 * time.Millisecond
	for len(intervals) < enough {
		longest := slices.MaxFunc(intervals, func(a, b interval) int { return cmp.Compare(a.length, b.length) })
		if longest.length < 2*shortest {
			break
		}
		i, first, second := slices.Index(intervals, longest), longest, longest
		first.length /= 2
		second.skip, second.length = first.skip+first.length, first.length
		intervals = slices.Replace(intervals, i, i+1, first, second)
	}
	return intervals
}

// intervalsOf returns at least one interval, even for a command that printed nothing.
func intervalsOf(watch *procwatch.Watch) []interval {
	// A line printed this close to the end is the command's result, not the start of a step.
	const result = 50 * time.Millisecond
	var intervals []interval
	last := procwatch.Line{At: watch.Began}
	for _, line := range watch.Lines {
		if !slices.ContainsFunc(intervals, func(s interval) bool { return s.before == shape(line.Text) }) {
			intervals = append(intervals, interval{shape(last.Text), shape(line.Text), 0, line.At.Sub(last.At)})
		}
		if last = line; watch.Ended.Sub(line.At) < result {
			break
		}
	}
	if rest := watch.Ended.Sub(last.At); rest >= result || intervals == nil {
		intervals = append(intervals, interval{shape(last.Text), theEnd, 0, rest})
	}
	return intervals
}

// killer kills a tool's commands, and counts how often.
type killer struct {
	random *rand.Rand
	kills  int
	// landed has each command that was tried, by name, and whether a kill ever ended it.
	landed map[string]bool
}

// tooFew returns an error if some command was never killed, since nothing is then known about it.
func (k *killer) tooFew() error {
	var missed []string
	for _, name := range slices.Sorted(maps.Keys(k.landed)) {
		if !k.landed[name] {
			missed = append(missed, name)
		}
	}
	if missed != nil {
		return errors.New("these always ended before they could be killed: " + strings.Join(missed, ", "))
	}
	return nil
}

// during kills the command at a random moment of the interval. If the step is faster than when it
// was timed, the kill comes later or not at all, and the By text says so.
func (k *killer) during(ctx context.Context, name string, s interval, run command) {
	GinkgoHelper()
	printed := func(lines []procwatch.Line, want string) bool {
		return want == "" || slices.ContainsFunc(lines, func(line procwatch.Line) bool { return shape(line.Text) == want })
	}
	watch := &procwatch.Watch{Signal: os.Kill, When: func(lines []procwatch.Line) bool { return printed(lines, s.after) }}
	// A timer is not precise enough for a short interval, so the kill then comes at once.
	if s.length > 100*time.Millisecond {
		watch.Delay = s.skip + time.Duration(k.random.Float64()*0.6*float64(s.length))
	}
	err := run(watch.On(ctx))
	k.landed[name] = k.landed[name] || !watch.Signalled.IsZero()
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
