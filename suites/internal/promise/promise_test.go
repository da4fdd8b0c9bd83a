package promise_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/promise"
)

func TestLabelsAreReadBackInOrder(t *testing.T) {
	declare := func() {
		ginkgo.Describe("Zebras", promise.Profile("z"), func() {
			ginkgo.It("z/two: It holds: always.", promise.Core(), promise.Needs(tool.SSH, tool.TestHost), promise.Length(3), promise.First(), func() {})
			ginkgo.It("z/one: It is quick.", promise.Extended(), promise.Uses(tool.Ports), promise.Timed(), promise.OtherVersions(), func() {})
		})
		ginkgo.It("a/one: It has no profile.", promise.Extended(), promise.Alone(), func() {})
	}
	want := []promise.Promise{
		{ID: "z/two", Text: "It holds: always.", Level: reports.Core, Profile: "z", Needs: []tool.Feature{tool.SSH, tool.TestHost}, Length: 3, First: true, Alone: true},
		{ID: "z/one", Text: "It is quick.", Level: reports.Extended, Profile: "z", Uses: []tool.Feature{tool.Ports}, Timed: true, OtherVersions: true},
		{ID: "a/one", Text: "It has no profile.", Level: reports.Extended, Alone: true},
	}
	for range 2 {
		if diff := cmp.Diff(want, promise.List(declare)); diff != "" {
			t.Error(diff)
		}
	}
	if diff := cmp.Diff([]reports.Promise{
		{ID: "z/two", Level: reports.Core, Profile: "z", Needs: []string{"ssh"}}, {ID: "z/one", Level: reports.Extended, Profile: "z", Timed: true},
	}, promise.Catalog(want)); diff != "" {
		t.Error(diff)
	}
}
