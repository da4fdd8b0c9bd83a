package suites_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/framework"
)

func TestPromisesHaveDistinctIDsAndAProfile(t *testing.T) {
	seen := map[string]bool{}
	for _, p := range framework.Specs(suites.Specs).Promises() {
		if seen[p.ID] || !regexp.MustCompile(`^[a-z]+/[a-z-]+$`).MatchString(p.ID) {
			t.Errorf("%q is repeated, or is not FAMILY/NAME in lower-case letters and hyphens", p.ID)
		}
		if seen[p.ID] = true; p.Text == "" || p.Level == "" || p.Profile == "" {
			t.Errorf("%s lacks its text, Framework.Promise or a profile", p.ID)
		}
		if p.Timed != strings.Contains(p.Text, "within 60 s") {
			t.Errorf("%s must be labelled as timed exactly if it names a time limit", p.ID)
		}
		if strings.HasPrefix(p.ID, "create/") && (p.Needs != nil || p.Level != reports.Core) {
			t.Errorf("%s must be a core promise that needs no feature", p.ID)
		}
	}
}
