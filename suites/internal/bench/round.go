package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Local is a Runner on this host.
type Local struct {
	Entry
	// Name is the tool's name in reports.
	Name    string
	NewTool func(*tool.Sandbox) tool.Tool
	// Dir gets a directory for each cluster. Workload is the archive of the pods' image.
	Dir, Workload string
	// BinaryMirror, if set, is the URL that serves the entry's Kubernetes release.
	BinaryMirror string
	// HasImage skips the tool's own preparation, which would build the image of its default release.
	HasImage bool
	Progress io.Writer

	info      tool.Info
	described bool
}

// trial is one cluster, from its creation to its deletion.
type trial struct {
	*Local
	tool    tool.Tool
	sandbox *tool.Sandbox
	round   Round
}

// Prepare implements Runner.
func (p *Local) Prepare(ctx context.Context) error {
	_, err := p.withCluster(ctx, func(ctx context.Context, l *trial) (err error) {
		l.sandbox.Progress = p.Progress
		if p.info, err = l.tool.Describe(ctx); err != nil {
			return err
		}
		p.described = true
		if l.sandbox.Features = p.info.Features; p.Nodes > 1 && !l.has(tool.MultiNode) {
			return fault.New(fault.BadInput, "%s has one node on %s", p.Name, p.Driver).Advise("Leave nodes= out.")
		}
		if !p.HasImage {
			if err := l.tool.Prepare(ctx, nil); err != nil {
				return err
			}
		}
		l.sandbox.Progress = nil
		return l.firstStart(ctx)
	})
	return err
}

// RunRound implements Runner.
func (p *Local) RunRound(ctx context.Context) (Round, error) {
	return p.withCluster(ctx, func(ctx context.Context, l *trial) error {
		before := listProcesses()
		steps := []func(context.Context) error{l.firstStart, func(ctx context.Context) error { return l.idle(ctx, before) }, l.status}
		if l.has(tool.Restart) {
			steps = append(steps, l.noChange)
		}
		if l.has(tool.Restart) && l.has(tool.ExtraConfig) {
			steps = append(steps, l.reconfigure)
		}
		if l.has(tool.Restart) {
			steps = append(steps, l.stop, l.restart)
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Local) withCluster(ctx context.Context, use func(context.Context, *trial) error) (Round, error) {
	name := "bench-" + strings.ToLower(rand.Text()[:8])
	sandbox := &tool.Sandbox{Cluster: name, Driver: p.Driver, Dir: filepath.Join(p.Dir, name), Features: p.info.Features}
	if err := os.MkdirAll(sandbox.Dir, 0o700); err != nil {
		return Round{}, err
	}
	l := &trial{Local: p, tool: p.NewTool(sandbox), sandbox: sandbox, round: Round{
		Entrant: reports.Entrant{Subject: reports.Subject{Tool: p.Name, ToolVersion: p.info.Version, Driver: p.Driver}, Nodes: p.Nodes, Setup: p.info.Setup},
		Values:  map[reports.Measure]float64{},
	}}
	err := use(ctx, l)
	if err != nil {
		err = fmt.Errorf("%s: %w", l.round.Entrant.Title(), err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.timeouts().Cleanup)
	defer cancel()
	// A tool that could not describe itself has made nothing.
	if p.described {
		if deleteErr := l.tool.Delete(ctx); deleteErr != nil {
			return Round{}, errors.Join(err, fmt.Errorf("the cluster %s is left in %s: %w", name, sandbox.StateDir(), deleteErr))
		}
	}
	return l.round, errors.Join(err, os.RemoveAll(sandbox.Dir))
}

func (l *trial) has(feature tool.Feature) bool { return slices.Contains(l.info.Features, feature) }

func (l *trial) timeouts() framework.Timeouts { return framework.NewTimeouts(l.info.Slowdown) }

// clock times the tool's own command, without the queries that the adapter makes before it.
func (l *trial) clock(ctx context.Context, m reports.Measure, command func(context.Context) error) (began time.Time, err error) {
	var watch procwatch.Watch
	ctx, cancel := context.WithTimeout(ctx, l.timeouts().Spec)
	defer cancel()
	if err := command(watch.On(ctx)); err != nil {
		return began, fmt.Errorf("%s: %w", m, err)
	}
	if watch.Began.IsZero() {
		return began, fmt.Errorf("%s: %w: it ran no command through Sandbox.Run, so there is nothing to time", m, tool.ErrAdapter)
	}
	l.round.Values[m] = watch.Ended.Sub(watch.Began).Seconds()
	return watch.Began, nil
}

// toUsable keeps the clock running after the start, until a new pod on each node has fetched from a Service.
func (l *trial) toUsable(ctx context.Context, m reports.Measure, options tool.StartOptions) error {
	began, err := l.clock(ctx, m, func(ctx context.Context) error { return l.tool.Start(ctx, options) })
	if err == nil && m == reports.FirstStart {
		err = l.tool.LoadImage(ctx, l.Workload)
	}
	if err != nil {
		return err
	}
	usable, err := l.awaitUsable(ctx)
	l.round.Values[m] = usable.Sub(began).Seconds()
	return err
}

func (l *trial) firstStart(ctx context.Context) error {
	options := tool.StartOptions{KubernetesVersion: l.KubernetesVersion, BinaryMirror: l.BinaryMirror}
	if l.Nodes > 1 {
		options.Nodes = l.Nodes
	}
	return l.toUsable(ctx, reports.FirstStart, options)
}

func (l *trial) restart(ctx context.Context) error {
	return l.toUsable(ctx, reports.Restart, tool.StartOptions{})
}

func (l *trial) reconfigure(ctx context.Context) error {
	const option = "max-requests-inflight=321"
	if err := l.toUsable(ctx, reports.Reconfigure, tool.StartOptions{ExtraConfig: []string{"apiserver." + option}}); err != nil {
		return err
	}
	// A tool that ignored the option would be the fastest, so check that it took effect.
	status, err := l.tool.Status(ctx)
	if err != nil || len(status.Nodes) == 0 {
		return errors.Join(errors.New("the tool names no node"), err)
	}
	if _, err := l.tool.Exec(ctx, status.Nodes[0].Name, "pgrep -f '[k]ube-apiserver .*--"+option+"'"); err != nil {
		return fmt.Errorf("no API server runs with --%s: %w", option, err)
	}
	return nil
}

func (l *trial) noChange(ctx context.Context) error {
	_, err := l.clock(ctx, reports.NoChange, func(ctx context.Context) error { return l.tool.Start(ctx, tool.StartOptions{}) })
	return err
}

func (l *trial) status(ctx context.Context) error {
	_, err := l.clock(ctx, reports.Status, func(ctx context.Context) error {
		status, err := l.tool.Status(ctx)
		l.round.Entrant.ImageOrigin = status.ImageOrigin
		if err == nil && status.State != tool.Running {
			return fmt.Errorf("the tool says %s", status.State)
		}
		return err
	})
	return err
}

func (l *trial) stop(ctx context.Context) error {
	if err := l.runIdlePods(ctx); err != nil {
		return err
	}
	_, err := l.clock(ctx, reports.Stop, l.tool.Stop)
	return err
}
