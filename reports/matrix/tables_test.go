package matrix_test

import (
	"errors"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/matrix"
)

// words drops markup and spacing, so that one expectation fits every format.
func words(text string) string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>|[|*✓✕]`).ReplaceAllString(text, " "))), " ")
}

func formats(t *testing.T, m matrix.Matrix) map[string]string {
	t.Helper()
	page, pageErr := m.HTML()
	picture, pictureErr := m.SVG()
	if err := errors.Join(pageErr, pictureErr); err != nil {
		t.Fatal(err)
	}
	return map[string]string{"text": words(m.Text()), "Markdown": words(m.Markdown()), "HTML": words(string(page)), "SVG": words(string(picture))}
}

func TestEveryFormatShowsTheProfilesFirst(t *testing.T) {
	m := matrix.New([]reports.Run{{Report: reports.Report{
		Subject: reports.Subject{Tool: "new", Driver: "d"}, Features: []string{"restart", "ssh"}, Slowdown: 12, Host: reports.Host{Setup: "the image is a stand-in"},
		Promises: []reports.Promise{{ID: "a/1", Level: reports.Core, Profile: "restart"}, {ID: "a/2", Profile: "restart"}, {ID: "b/1", Profile: "addons"}},
		Results:  []reports.Result{{ID: "a/1", Outcome: reports.Passed}, {ID: "a/2", Outcome: reports.Failed}},
	}}, {Report: reports.Report{Subject: reports.Subject{Tool: "old", Driver: "d"}}}})
	for _, only := range []bool{false, true} {
		m.ProfilesOnly = only
		for format, got := range formats(t, m) {
			wants := []string{"restart not conformant - restart (core) conformant - addons incomplete - promises not judged 1 of 3 - slowdown 12 -", "1 of the suite's 3 promises were not judged"}
			switch format {
			case "SVG":
				wants = []string{"restart restart (core) addons promises not judged slowdown", "new on d not conformant conformant incomplete 1 of 3 12"}
			case "Markdown", "HTML":
				wants = append(wants, "features: restart, ssh; slowdown: 12")
			}
			for _, want := range append(wants, "the image is a stand-in") {
				if !strings.Contains(got, want) {
					t.Errorf("%s lacks %q:\n%s", format, want, got)
				}
			}
			if at := strings.Index(got, "a/2"); (at > strings.Index(got, "addons")) != (!only || format == "HTML") {
				t.Errorf("%s, profiles only %t: the promises are at %d:\n%s", format, only, at, got)
			}
		}
	}
}

func TestPageShowsTheLatestHistory(t *testing.T) {
	var runs []reports.Run
	for day := range 40 {
		result := reports.Result{ID: "a/1", Outcome: reports.Passed}
		if day == 2 || day == 35 {
			result.Outcome, result.Message = reports.Failed, `"><script>`
		}
		runs = append(runs, reports.Run{Report: reports.Report{
			Subject: reports.Subject{Tool: "t", Driver: "d"}, Started: time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC), Results: []reports.Result{result},
		}})
	}
	page, err := matrix.New(runs).HTML()
	if err != nil || strings.Contains(string(page), "<script") {
		t.Fatalf("%v\n%s", err, page)
	}
	for _, want := range []string{"History of t on d 40 runs, of which the first 10", "Flake rate Passed 2026-01-11 00:00", "2026-02-09 00:00 a/1 5% 38 of 40"} {
		if !strings.Contains(words(string(page)), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(formats(t, matrix.New(runs[:1]))["HTML"], "History") {
		t.Error("one run has a history")
	}
}
