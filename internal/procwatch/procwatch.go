// Package procwatch watches a command of a tool, so that a spec can time or interrupt it.
package procwatch

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Watch records the lines that one command prints, and may send the command a signal.
type Watch struct {
	// Signal, if set, is sent Delay after When first returns true. When is called at the start and after each line.
	Signal os.Signal
	When   func(lines []Line) bool
	Delay  time.Duration

	// The remaining fields are valid once the command has ended.
	Began, Ended time.Time
	Lines        []Line
	// Signalled is when the signal was sent, if the command then failed.
	Signalled time.Time

	mu      sync.Mutex
	process *os.Process
	timer   *time.Timer
}

// Line is a line that a command printed to standard output or standard error.
type Line struct {
	Text string
	At   time.Time
}

type watchKey struct{}

// On returns a context under which a sandbox's command is watched.
func (w *Watch) On(ctx context.Context) context.Context { return context.WithValue(ctx, watchKey{}, w) }

// Off returns a context under which nothing is watched.
func Off(ctx context.Context) context.Context { return (*Watch)(nil).On(ctx) }

// Run runs the command, under the context's watch if it has one.
func Run(ctx context.Context, cmd *exec.Cmd) error {
	w, _ := ctx.Value(watchKey{}).(*Watch)
	if w == nil {
		return cmd.Run()
	}
	cmd.Stdout, cmd.Stderr = io.MultiWriter(cmd.Stdout, &lineWriter{watch: w}), io.MultiWriter(cmd.Stderr, &lineWriter{watch: w})
	w.mu.Lock()
	w.Began = time.Now()
	err := cmd.Start()
	if w.process = cmd.Process; err == nil {
		w.arm()
	}
	w.mu.Unlock()
	if err != nil {
		return err
	}

	err = cmd.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Ended = time.Now(); err == nil {
		w.Signalled = time.Time{}
	}
	return err
}

func (w *Watch) arm() {
	if w.Signal == nil || w.timer != nil || !w.When(w.Lines) {
		return
	}
	w.timer = time.AfterFunc(w.Delay, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.Ended.IsZero() && w.process.Signal(w.Signal) == nil {
			w.Signalled = time.Now()
		}
	})
}

type lineWriter struct {
	watch   *Watch
	partial string
}

func (l *lineWriter) Write(data []byte) (int, error) {
	l.watch.mu.Lock()
	defer l.watch.mu.Unlock()
	lines := strings.Split(l.partial+string(data), "\n")
	l.partial = lines[len(lines)-1]
	for _, text := range lines[:len(lines)-1] {
		if text = strings.TrimSpace(text); text != "" {
			l.watch.Lines = append(l.watch.Lines, Line{text, time.Now()})
			l.watch.arm()
		}
	}
	return len(data), nil
}
