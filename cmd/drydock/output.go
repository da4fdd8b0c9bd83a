package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
)

// These exit codes of "drydock status" add to those of cmdline.ExitCode.
const (
	exitNotRunning = 3
	exitNotFound   = 4
)

// exitError makes drydock exit with a specific code. If cause is nil, no error is printed.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", e.code) }

type failure struct {
	Reason fault.Reason `json:"reason"`
	Cause  string       `json:"cause"`
	Advice string       `json:"advice"`
}

// finish reports the error, if any, and picks the exit code.
func (a *cli) finish(ctx context.Context, err error) int {
	if _, ownCode := errors.AsType[exitError](err); !ownCode {
		err = fault.IfInterrupted(ctx, err)
	}
	code := cmdline.ExitCode(err)
	if special, ok := errors.AsType[exitError](err); ok {
		code, err = special.code, special.cause
	}
	if err == nil {
		return code
	}
	cmdline.PrintError(a.err, err)
	if a.output == "json" {
		reason, advice := fault.Explain(err)
		_ = show(a, map[string]failure{"error": {Reason: reason, Cause: err.Error(), Advice: advice}}, nil)
	}
	return code
}

// show prints result as JSON with --output=json. Otherwise it calls text, and aligns the tab-separated columns that
// text writes.
func show[T any](a *cli, result T, text func(w io.Writer)) error {
	if a.output == "json" {
		encoder := json.NewEncoder(a.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

// showList prints a list, either as JSON under key or with one item on each line.
func showList(a *cli, key string, items []string) error {
	return show(a, map[string][]string{key: items}, func(w io.Writer) {
		for _, item := range items {
			fmt.Fprintln(w, item)
		}
	})
}

// showText prints a file's content, either as JSON under key or unchanged.
func showText(a *cli, key, text string) error {
	if a.output == "json" {
		return show(a, map[string]string{key: text}, nil)
	}
	_, err := io.WriteString(a.out, text)
	return err
}
