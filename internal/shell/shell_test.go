package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/shell"
)

func FuzzJoinSurvivesARealShell(f *testing.F) {
	for _, seed := range []string{"", "plain", "a b", "it's", `"\`, "$(id)`id`$HOME", "a\nb", "*", "~", "#", "a=b", "a;b", "é\xff", "a$b"} {
		f.Add(seed, seed+"x")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if strings.ContainsRune(first+second, 0) {
			return // No argument can hold a NUL.
		}
		out, err := shell.Run(exec.CommandContext(t.Context(), "sh", "-c", shell.Join("printf", `%s\000`, first, second)))
		if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got, []string{first, second, ""}) {
			t.Errorf("the shell read %q (%v), want %q and %q", got, err, first, second)
		}
	})
}

func TestFirstWordIsNeverAnAssignment(t *testing.T) {
	if got, want := shell.Join("A=b", "--c=d"), "'A=b' --c=d"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFailureKeepsItsEvidence(t *testing.T) {
	_, err := shell.Run(exec.CommandContext(t.Context(), "sh", "-c", "seq 100 >&2; exit 7"))
	if err == nil {
		t.Fatal("no error")
	}
	if text := err.Error(); !strings.Contains(text, "exit status 7") || !strings.HasSuffix(text, "\n99\n100") || strings.Contains(text, "\n1\n") {
		t.Errorf("want the status and only the tail of the output, got:\n%s", text)
	}
}
