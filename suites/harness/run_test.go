package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/harness"
	"github.com/drydock/drydock/suites/tool"
)

// fakeTool has one node, whose journal holds a key until the cluster is deleted.
type fakeTool struct {
	tool.Tool
	deleted bool
}

func (f *fakeTool) Delete(context.Context) error { f.deleted = true; return nil }

func (*fakeTool) Status(context.Context) (tool.Status, error) {
	return tool.Status{Nodes: []tool.Node{{Name: "node"}}}, nil
}

func (f *fakeTool) Exec(context.Context, string, string) (string, error) {
	if f.deleted {
		return "", errors.New("the cluster is gone")
	}
	return "booted -----BEGIN PRIVATE KEY-----\nsecret\n-----END PRIVATE KEY-----", nil
}

func TestOutcomeIsWhatTheSpecDid(t *testing.T) {
	for name, c := range map[string]struct {
		check    func(context.Context)
		outcome  reports.Outcome
		says     string
		evidence bool
	}{
		"passes":  {func(context.Context) { harness.Same("numbers", 1, 1) }, reports.Passed, "", false},
		"differs": {func(context.Context) { harness.Same("numbers", 1, 2) }, reports.Failed, "numbers (-want +got)", true},
		"set-up":  {func(context.Context) { harness.Arrange(errors.New("no ssh")) }, reports.Errored, "no ssh", true},
		"panics":  {func(context.Context) { panic("a bug") }, reports.Errored, "a bug", true},
		"interrupted": {func(ctx context.Context) {
			harness.Arrange(syscall.Kill(os.Getpid(), syscall.SIGINT))
			<-ctx.Done()
		}, reports.NotRun, "interrupted", false},
	} {
		t.Run(name, func(t *testing.T) {
			// Run works once in a process, so the test runs itself again.
			if dir := os.Getenv("HARNESS_TEST_DIR"); dir != "" {
				fake := &fakeTool{}
				outcome, message := harness.Run(
					harness.Promise{ID: "test/" + name, Level: reports.Core, Check: func(ctx context.Context, _ *harness.Lab) { c.check(ctx) }},
					harness.Setup{Tool: fake, Sandbox: &tool.Sandbox{Dir: dir}, EvidenceDir: dir, Timeouts: harness.NewTimeouts(1)})
				fmt.Printf("\nRESULT %s deleted=%v %s", outcome, fake.deleted, message)
				return
			}
			dir := t.TempDir()
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "HARNESS_TEST_DIR="+dir)
			out, _ := child.CombinedOutput()
			_, result, _ := strings.Cut(string(out), "\nRESULT ")
			if !strings.HasPrefix(result, string(c.outcome)+" deleted=true") || !strings.Contains(result, c.says) {
				t.Errorf("want %s saying %q, got:\n%s", c.outcome, c.says, out)
			}
			if journal, _ := os.ReadFile(filepath.Join(dir, "node.journal.log")); (string(journal) == "booted [redacted]") != c.evidence {
				t.Errorf("the journal in the evidence is %q", journal)
			}
		})
	}
}
