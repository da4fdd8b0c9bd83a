package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
)

// Serve prepares the runner, and then runs a round for each byte that it reads. It answers each with a line of JSON.
func Serve(ctx context.Context, runner Runner, in io.Reader, out io.Writer) error {
	// No signal reaches this process, so the end of its input is how it learns of an interruption.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	asked := make(chan struct{}, MaxRounds)
	go func() {
		defer cancel()
		for {
			if _, err := io.ReadFull(in, make([]byte, 1)); err != nil {
				return
			}
			asked <- struct{}{}
		}
	}()
	for round, err := (Round{}), runner.Prepare(ctx); ; round, err = runner.RunRound(ctx) {
		if err != nil {
			return err
		}
		if err := json.NewEncoder(out).Encode(round); err != nil {
			return err
		}
		select {
		case <-asked:
		case <-ctx.Done():
			return nil
		}
	}
}

// Remote is a Runner in another process, which keeps running between rounds.
type Remote struct {
	// Launch runs a process that calls Serve, until it ends.
	Launch func(ctx context.Context, in io.Reader, out io.Writer) error

	ask     io.WriteCloser
	answers *json.Decoder
	// end is set once the process is launched. It waits for the process and returns its error.
	end func() error
}

// Prepare implements Runner.
func (r *Remote) Prepare(ctx context.Context) error {
	// The input must be an *os.File. With any other reader, os/exec would wait for more input after the process has exited.
	in, ask, err := os.Pipe()
	if err != nil {
		return err
	}
	answers, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := r.Launch(ctx, in, out)
		ended <- errors.Join(err, in.Close(), out.Close())
	}()
	r.ask, r.answers = ask, json.NewDecoder(answers)
	r.end = func() error { return errors.Join(ask.Close(), answers.Close(), <-ended) }
	_, err = r.answer()
	return err
}

// RunRound implements Runner.
func (r *Remote) RunRound(context.Context) (Round, error) {
	_, _ = r.ask.Write([]byte{'\n'}) // If the process has ended, the answer says why.
	return r.answer()
}

func (r *Remote) answer() (round Round, err error) {
	if err := r.answers.Decode(&round); err != nil {
		end := r.end
		r.end = nil
		return round, cmp.Or(end(), err)
	}
	return round, nil
}

// Close ends the process, and returns when it has cleaned up.
func (r *Remote) Close() error {
	if r.end == nil {
		return nil
	}
	return r.end()
}
