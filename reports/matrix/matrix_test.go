package matrix_test

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/matrix"
)

const hostile = "</pre></details><script>x</script> | *a* [b](c) \x1b[31m&amp;\n\n# d"

func sample(t *testing.T) matrix.Matrix {
	t.Helper()
	dir := t.TempDir()
	evidence, secret := filepath.Join(dir, "evidence", "z-bad"), filepath.Join(t.TempDir(), "secret")
	if err := errors.Join(os.MkdirAll(evidence, 0o700), os.WriteFile(secret, []byte("a secret"), 0o600), os.Symlink(secret, filepath.Join(evidence, "link")),
		os.WriteFile(filepath.Join(evidence, "big.log"), []byte(strings.Repeat("old\n", 1<<20)+"log "+hostile), 0o600)); err != nil {
		t.Fatal(err)
	}
	return matrix.New([]reports.Run{{
		Report: reports.Report{Subject: reports.Subject{Tool: "one", Driver: "d"}, Results: []reports.Result{{ID: "a/good", Outcome: reports.Passed}}},
	}, {
		Report: reports.Report{Subject: reports.Subject{Tool: "t|<b>", Driver: "d", StandIn: hostile}, Results: []reports.Result{{
			ID: "z/bad", Promise: hostile, Outcome: reports.Failed, Message: "said " + hostile, Rerun: hostile, Steps: []reports.Step{{Text: hostile, Seconds: 1}},
		}}},
		Evidence: map[string]string{"z/bad": evidence},
	}})
}

func TestTablesPutFailuresFirstAndMarkStandIns(t *testing.T) {
	m := sample(t)
	lines := strings.Split(m.Text(), "\n")
	if got := strings.Fields(strings.Join(lines[1:4], " ")); !slices.Equal(got, strings.Fields("promise d d (stand-in) z/bad - failed a/good passed -")) {
		t.Errorf("got %q", got)
	}
	if strings.Contains(m.Text(), "\x1b") {
		t.Error("an escape sequence reaches the terminal")
	}
}

func TestLogTextStaysTextInMarkdown(t *testing.T) {
	text := sample(t).Markdown()
	for _, want := range []string{`| t\|\<b\> on d (stand-in) |`, "| z/bad | - | **✕ failed** |", "&lt;/pre&gt;&lt;/details&gt;&lt;script&gt;"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	if strings.Contains(text, "<script>") || strings.Contains(text, "\n# d") {
		t.Errorf("markup got through:\n%s", text)
	}
}

func TestPageStandsAloneAndLogTextStaysText(t *testing.T) {
	content, err := sample(t).HTML()
	if err != nil {
		t.Fatal(err)
	}
	page, err := html.Parse(strings.NewReader(string(content)))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for node := range page.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
		if node.Type == html.ElementNode && (node.Data == "script" || slices.ContainsFunc(node.Attr, func(a html.Attribute) bool {
			return a.Key == "src" || (a.Key == "href" && !strings.Contains(string(content), `id="`+strings.TrimPrefix(a.Val, "#")+`"`))
		})) {
			t.Errorf("the page has %s %v", node.Data, node.Attr)
		}
	}
	for _, want := range []string{"said " + reports.Plain(hostile), "log " + reports.Plain(hostile), "the last 48 of 4096 KiB"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the text lacks %q", want)
		}
	}
	if strings.Contains(text.String(), "a secret") || len(content) > 100_000 {
		t.Errorf("the page followed a link, or has %d bytes", len(content))
	}
}

func TestPictureHoldsTheTableAsText(t *testing.T) {
	content, err := sample(t).SVG()
	var picture struct {
		Labels []string `xml:"text"`
	}
	if err := errors.Join(err, xml.Unmarshal(content, &picture)); err != nil {
		t.Fatal(err)
	}
	if want := []string{"z/bad", "a/good", "one", "on d", "-", "passed", "t|<b>", "on d (stand-in)", "failed", "-"}; !slices.Equal(picture.Labels, want) {
		t.Errorf("got %q", picture.Labels)
	}
}

func TestUpstreamsPassesShareOneRow(t *testing.T) {
	text := matrix.New([]reports.Run{{Report: reports.Report{Subject: reports.Subject{Tool: "t", Driver: "d"}, Results: []reports.Result{
		{ID: reports.Upstream + "a", Outcome: reports.Passed}, {ID: reports.Upstream + "b", Outcome: reports.Failed}, {ID: reports.Upstream + "c", Outcome: reports.Passed},
	}}}}).Text()
	got := strings.Join(strings.Fields(text), " ")
	if !strings.Contains(got, "kubernetes/b failed kubernetes/* passed") || strings.Contains(got, "kubernetes/a") {
		t.Errorf("got:\n%s", text)
	}
}

func TestCountsHideNoProblem(t *testing.T) {
	page, err := matrix.New([]reports.Run{{Report: reports.Report{Results: []reports.Result{
		{ID: "a/1", Outcome: reports.Errored}, {ID: "a/2", Outcome: reports.Flaky}, {ID: "a/3", Outcome: reports.NotRun},
	}}}}).HTML()
	for _, want := range []string{"<small>0 passed, 1 erred, 1 flaky, 1 not run</small>", "0 skipped, 1 not run"} {
		if err != nil || !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q: %v", want, err)
		}
	}
}

func TestTheImageOriginFollowsTheKubernetesVersion(t *testing.T) {
	on := func(version string) reports.Subject {
		return reports.Subject{Tool: "t", Driver: version, KubernetesVersion: version}
	}
	m := matrix.New([]reports.Run{{Report: reports.Report{Subject: on("v1"), ImageOrigin: "compiled"}}, {Report: reports.Report{Subject: on("v2")}}})
	m.Benches = []reports.Bench{{Entrants: []reports.Entrant{{Subject: on("v3"), ImageOrigin: "downloaded"}}}}
	page, err := m.HTML()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Kubernetes v1 (node image: compiled),", "Kubernetes v2,", "Kubernetes v3 (node image: downloaded)"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if text := m.Markdown(); !strings.Contains(text, "Kubernetes v1 (node image: compiled),") {
		t.Errorf("the summary lacks the origin:\n%s", text)
	}
}
