package trace

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSpansThatOverlapGetRowsOfTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		Span(t.Context(), Step, "untraced")()
		ctx, trace := Start(t.Context())
		first := Span(ctx, Wait, "first")
		time.Sleep(time.Millisecond)
		second := Span(ctx, Wait, "second")
		time.Sleep(time.Millisecond)
		first()
		third := Span(ctx, Wait, "third")
		time.Sleep(time.Millisecond)
		second()
		third()

		var got struct{ TraceEvents []event }
		content, err := trace.JSON()
		if err != nil || json.Unmarshal(content, &got) != nil {
			t.Fatalf("%v: %s", err, content)
		}
		want := []event{{"first", "wait", "X", 0, 2000, 1, 1001}, {"second", "wait", "X", 1000, 2000, 1, 1002}, {"third", "wait", "X", 2000, 1000, 1, 1001}}
		if diff := cmp.Diff(want, got.TraceEvents); diff != "" {
			t.Error(diff)
		}
	})
}
