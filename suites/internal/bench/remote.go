package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
)

// Serve prepares the player, and then plays a round for each byte that it reads. It answers each with a line of JSON.
func Serve(ctx context.Context, player Player, in io.Reader, out io.Writer) error {
	// Its end is the only word of an interruption that gets here.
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
	for round, err := (Round{}), player.Prepare(ctx); ; round, err = player.Play(ctx) {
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

// Remote is a Player in another process, which stays from one round to the next.
type Remote struct {
	// Launch runs a process that calls Serve, until it ends.
	Launch func(ctx context.Context, in io.Reader, out io.Writer) error

	ask     io.WriteCloser
	answers *json.Decoder
	// end is set once it is launched, and returns why it has ended.
	end func() error
}

// Prepare implements Player.
func (r *Remote) Prepare(ctx context.Context) error {
	// A file, or os/exec would wait for more input after the process has ended.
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

// Play implements Player.
func (r *Remote) Play(context.Context) (Round, error) {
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
