package node

import (
	"strings"
	"testing"
)

func TestComplaintIsFoundBeforeTheUsage(t *testing.T) {
	usage := strings.Repeat("  --flag string   what it does\n", 200)
	for _, line := range []string{
		"Error: unknown flag: --nope",
		"flag provided but not defined: -nope",
		`E0101 run.go:72] "command failed" err="no such file"`,
	} {
		if got := complaint("starting\n" + line + "\n" + usage); got != line {
			t.Errorf("got %q, want %q", got, line)
		}
	}
	if got := complaint(usage + "last words"); !strings.HasSuffix(got, "last words") || len(got) > 200 {
		t.Errorf("with no known form, got %q", got)
	}
}
