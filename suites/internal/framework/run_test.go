package framework_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
)

// fakeTool has one node, whose journal holds a key until the cluster is deleted.
type fakeTool struct {
	tool.Tool
	deleted bool
}

func (f *fakeTool) Delete(context.Context) error { f.deleted = true; return nil }

func (*fakeTool) Status(context.Context) (tool.Status, error) {
	return tool.Status{Nodes: []tool.Node{{Name: "node"}}, ImageOrigin: "compiled"}, nil
}

func (f *fakeTool) Exec(context.Context, string, string) (string, error) {
	if f.deleted {
		return "", errors.New("the cluster is gone")
	}
	return "booted -----BEGIN PRIVATE KEY-----\nsecret\n-----END PRIVATE KEY-----", nil
}

func TestOutcomeIsWhatTheSpecDid(t *testing.T) {
	agree := func(context.Context) { framework.Same("numbers", 1, 1) }
	differ := func(context.Context) { ginkgo.By("comparing"); framework.Same("numbers", 1, 2) }
	interrupt := func(ctx context.Context) {
		self, err := os.FindProcess(os.Getpid())
		framework.Arrange(err)
		framework.Arrange(self.Signal(os.Interrupt))
		<-ctx.Done()
	}
	for name, c := range map[string]struct {
		check    func(context.Context)
		outcome  reports.Outcome
		says     string
		evidence bool
		mustFail string
		keep     bool
	}{
		"passes":        {check: agree, outcome: reports.Passed, says: "ImageOrigin:compiled", keep: true},
		"differs":       {check: differ, outcome: reports.Failed, says: "Last step: comparing", evidence: true},
		"kept":          {check: differ, outcome: reports.Failed, says: "Text:comparing", evidence: true, keep: true},
		"set-up":        {check: func(context.Context) { framework.Arrange(errors.New("no ssh")) }, outcome: reports.Errored, says: "no ssh", evidence: true},
		"panics":        {check: func(context.Context) { panic("a bug") }, outcome: reports.Errored, says: "a bug", evidence: true},
		"caught":        {check: differ, mustFail: "numbers", outcome: reports.Passed, says: "numbers (-want +got)", evidence: true},
		"caught-poorly": {check: differ, mustFail: "letters", outcome: reports.Failed, says: "does not point at", evidence: true},
		"not-caught":    {check: agree, mustFail: "numbers", outcome: reports.Failed, says: "passed although"},
		"not-refused":   {check: func(context.Context) { framework.Refusal("start", nil) }, outcome: reports.Failed, says: "start succeeded", evidence: true},
		"adapter-fault": {check: func(context.Context) { framework.Refusal("start", tool.ErrAdapter) }, outcome: reports.Errored, says: "at fault", evidence: true},
		"interrupted":   {check: interrupt, outcome: reports.NotRun, says: "interrupted"},
		"interrupted-after-a-fault": {check: func(ctx context.Context) {
			framework.Explain("a write was lost")
			interrupt(ctx)
		}, outcome: reports.Failed, says: "a write was lost"},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(name, "interrupted") && runtime.GOOS == "windows" {
				t.Skip("Windows cannot send a process an interrupt")
			}
			// Run works once in a process, so the test runs itself again.
			if dir := os.Getenv("FRAMEWORK_TEST_DIR"); dir != "" {
				fake := &fakeTool{}
				spec := framework.Spec{ID: "test/" + name, Specs: func(f *framework.Framework) {
					ginkgo.It("test/"+name+": It holds.", f.Promise(), c.check)
					ginkgo.It("test/"+name+"-too: It is not asked for.", f.Promise(), func(context.Context) { ginkgo.Fail("the wrong spec ran") })
				}}
				if c.mustFail != "" {
					spec.MustFail = regexp.MustCompile(c.mustFail)
				}
				verdict := framework.Run(spec,
					framework.Setup{Tool: fake, Sandbox: &tool.Sandbox{Dir: dir}, EvidenceDir: dir, Timeouts: framework.NewTimeouts(1), KeepFailed: c.keep})
				fmt.Printf("\nRESULT %s deleted=%v %+v", verdict.Outcome, fake.deleted, verdict)
				return
			}
			dir := t.TempDir()
			// Ginkgo's limit for a whole suite must not end a spec, even if it has expired before the spec begins.
			child := exec.CommandContext(t.Context(), os.Args[0], "-ginkgo.timeout=1ns", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
			child.Env = append(os.Environ(), "FRAMEWORK_TEST_DIR="+dir)
			out, _ := child.CombinedOutput()
			_, result, _ := strings.Cut(string(out), "\nRESULT ")
			if !strings.HasPrefix(result, fmt.Sprintf("%s deleted=%v", c.outcome, name != "kept")) || !strings.Contains(result, c.says) {
				t.Errorf("want %s saying %q, got:\n%s", c.outcome, c.says, out)
			}
			if journal, _ := os.ReadFile(filepath.Join(dir, "node.journal.log")); (string(journal) == "booted [redacted]") != c.evidence {
				t.Errorf("the journal in the evidence is %q", journal)
			}
		})
	}
}
