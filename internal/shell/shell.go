// Package shell quotes text for a POSIX shell, and runs commands so that a failure includes their
// arguments and output.
package shell

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,+@"

// Join returns a command line that a shell splits back into exactly args.
func Join(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		safe := plain
		if i > 0 {
			safe += "=" // In the first word it would be an assignment.
		}
		if arg != "" && strings.Trim(arg, safe) == "" {
			words[i] = arg
		} else {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// ToPaste is like Join, for a command that the user will copy and run later. It adds sudo if this process
// runs under sudo.
func ToPaste(args ...string) string {
	if os.Getenv("SUDO_USER") != "" {
		args = append([]string{"sudo"}, args...)
	}
	return Join(args...)
}

// Error is a command that failed.
type Error struct {
	// Node is empty for a command on the host.
	Node   string
	Args   []string
	Output string
	Err    error
}

const errorLines = 15

func (e *Error) Error() string {
	// The text of a script would bury the error. The argument after it names the script.
	args := slices.Clone(e.Args)
	for i, arg := range args {
		if i > 0 && strings.Contains(arg, "\n") && slices.Contains([]string{"-c", "-ec"}, args[i-1]) {
			args[i] = "..."
		}
	}
	text := Join(args...)
	if e.Node != "" {
		text = fmt.Sprintf("on %s: %s", e.Node, text)
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", text, e.Err, Tail(e.Output, errorLines)))
}

func (e *Error) Unwrap() error { return e.Err }

// Tail returns the last n lines of text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
