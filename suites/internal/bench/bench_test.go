package bench

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/reports"
)

// scripted returns its values in order, and then fails.
type scripted struct {
	name   string
	values []float64
	turns  *strings.Builder
}

var errSpent = errors.New("no value is left")

func (*scripted) Prepare(context.Context) error { return nil }

func (s *scripted) RunRound(context.Context) (Round, error) {
	if len(s.values) == 0 {
		return Round{}, errSpent
	}
	s.turns.WriteString(s.name)
	round := Round{Entrant: reports.Entrant{Subject: reports.Subject{Tool: s.name}}, Values: map[reports.Measure]float64{reports.Stop: s.values[0]}}
	s.values = s.values[1:]
	return round, nil
}

func remotely(runner Runner) *Remote {
	return &Remote{Launch: func(ctx context.Context, in io.Reader, out io.Writer) error { return Serve(ctx, runner, in, out) }}
}

func TestRunnersTakeTurnsWhereverTheyAre(t *testing.T) {
	var turns strings.Builder
	remote := remotely(&scripted{"b", []float64{8, 2, 4, 100}, &turns})
	entrants, err := Run(t.Context(), []Runner{&scripted{"a", []float64{3, 1, 2, 9}, &turns}, remote}, 4, io.Discard)
	if err := errors.Join(err, remote.Close()); err != nil {
		t.Fatal(err)
	}
	if turns.String() != "abbaabba" {
		t.Errorf("the turns were %s", &turns)
	}
	for i, want := range []reports.Figure{
		{Median: 2.5, Min: 1, Max: 9, Rounds: []float64{3, 1, 2, 9}}, {Median: 6, Min: 2, Max: 100, Rounds: []float64{8, 2, 4, 100}},
	} {
		if diff := cmp.Diff(map[reports.Measure]reports.Figure{reports.Stop: want}, entrants[i].Figures); diff != "" {
			t.Error(diff)
		}
	}
}

func TestARoundThatFailsElsewhereGivesItsCauseAndNoFigures(t *testing.T) {
	remote := remotely(&scripted{"a", []float64{1}, new(strings.Builder)})
	if entrants, err := Run(t.Context(), []Runner{remote}, 2, io.Discard); !errors.Is(err, errSpent) || entrants != nil || remote.Close() != nil {
		t.Errorf("got %v and %v", entrants, err)
	}
}

func TestTheProcessTableFindsANewProcess(t *testing.T) {
	before := listProcesses()
	if runtime.GOOS != "linux" {
		if len(before) != 0 {
			t.Error("it finds processes without /proc")
		}
		return
	}
	child := exec.CommandContext(t.Context(), "cat")
	input, err := child.StdinPipe()
	if err := errors.Join(err, child.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = errors.Join(input.Close(), child.Wait()) }()
	found := false
	for p := range listProcesses().since(before) {
		if _, old := before[p]; old {
			t.Errorf("%d is counted, and was there before", p.pid)
		}
		found = found || p.pid == child.Process.Pid
	}
	if !found {
		t.Error("the child is not counted")
	}
}

func TestEntries(t *testing.T) {
	for text, want := range map[string]Entry{
		"kind": {Tool: "kind", Nodes: 1},
		"./My Tool, Driver=Docker ,nodes=3,kubernetes=1.34.3": {Tool: "./My Tool", Driver: "docker", Nodes: 3, KubernetesVersion: "v1.34.3"},
	} {
		if got, err := ParseEntry(text); got != want || err != nil {
			t.Errorf("%q gives %+v and %v", text, got, err)
		}
	}
	for _, setting := range []string{"", "none", "driver=", "nodes=0", "nodes=33", "nodes=x", "kubernetes=latest", "nodes=2,nodes=3"} {
		if _, err := ParseEntry("drydock," + setting); err == nil {
			t.Errorf("%q is taken", setting)
		}
	}
}

func FuzzParseEntry(f *testing.F) {
	f.Add("minikube,driver=none,nodes=2,kubernetes=v1.34.3")
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := ParseEntry(text); err == nil && (e.Nodes < 1 || e.Nodes > maxNodes || strings.ContainsAny(e.Driver+e.KubernetesVersion, " /,")) {
			t.Errorf("%q gives %+v", text, e)
		}
	})
}
