package suites_test

import (
	"regexp"
	"testing"

	"github.com/drydock/drydock/suites"
)

func TestPromisesHaveDistinctIDs(t *testing.T) {
	seen := map[string]bool{}
	for _, p := range suites.Promises() {
		if seen[p.ID] || !regexp.MustCompile(`^[a-z]+/[a-z-]+$`).MatchString(p.ID) || p.Check == nil {
			t.Errorf("%q is repeated, has no Check, or is not FAMILY/NAME in lower-case letters and hyphens", p.ID)
		}
		seen[p.ID] = true
	}
}
