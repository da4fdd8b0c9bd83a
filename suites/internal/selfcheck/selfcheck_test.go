package selfcheck

import (
	"slices"
	"testing"

	"github.com/drydock/drydock/suites"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func TestEveryPromiseHasASaboteur(t *testing.T) {
	promises, names := framework.Specs(suites.Specs).Promises(), map[string]bool{}
	for _, p := range promises {
		if !slices.ContainsFunc(sabotages(), func(s sabotage) bool { return s.caughtBy == p.ID }) {
			t.Errorf("%s has no saboteur, so nothing shows that it can fail", p.ID)
		}
	}
	for _, s := range sabotages() {
		if !slices.ContainsFunc(promises, func(p promise.Promise) bool { return p.ID == s.caughtBy }) {
			t.Errorf("%s is to be caught by %s, which is no promise", s.name, s.caughtBy)
		}
		if spec, found := Find(prefix+s.name, suites.Specs); !found || names[s.name] || spec.MustFail.MatchString("Timed out after 60.000s.") {
			t.Errorf("%s is repeated, or would be taken as caught by any failure", s.name)
		}
		names[s.name] = true
	}
}
