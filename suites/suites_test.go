package suites_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/drydock/drydock/suites"
)

func TestPromisesHaveDistinctIDsAndAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/promises.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, p := range suites.Promises() {
		if seen[p.ID] || !regexp.MustCompile(`^[a-z]+/[a-z-]+$`).MatchString(p.ID) || p.Check == nil {
			t.Errorf("%q is malformed or repeated", p.ID)
		}
		seen[p.ID] = true
		if row := fmt.Sprintf("| `%s` | %s | %s |", p.ID, p.Level, p.Text); !strings.Contains(string(page), row) {
			t.Errorf("docs/promises.md lacks the row:\n%s", row)
		}
	}
	if rows := strings.Count(string(page), "\n| `"); rows != len(seen) {
		t.Errorf("docs/promises.md has %d rows for %d promises", rows, len(seen))
	}
}
