package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/drydock/drydock/reports"
)

func parse(content []byte) (Baseline, error) {
	// A truncated YAML file is usually still valid YAML, so the version is written last and its absence reveals truncation.
	truncated := fmt.Errorf(`it is cut short or is no baseline: its last line, "version: %d", is missing`, Version)
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Baseline{}, truncated
	} else if err != nil {
		return Baseline{}, syntaxError(err, content)
	}
	if err := decoder.Decode(&next); err == nil {
		return Baseline{}, fmt.Errorf("line %d: a second YAML document begins, and a baseline has one", next.Line)
	} else if !errors.Is(err, io.EOF) {
		return Baseline{}, syntaxError(err, content)
	}

	f := readFields(document.Content[0], "a baseline", "maxAgeDays", "runs", "version")
	if f.err == nil && f.value("version") == nil {
		return Baseline{}, truncated
	}
	f.check(f.number("version", Version) == Version, "version", fmt.Sprintf("is not %d, the format that this binary reads", Version))
	f.check(f.line("version") >= max(f.line("runs"), f.line("maxAgeDays")), "version", "must come last, so that a file that was cut short is noticed")
	f.require("runs")
	b := Baseline{MaxAgeDays: f.number("maxAgeDays", defaultMaxAgeDays), source: bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))}
	for _, node := range f.list("runs") {
		entry, err := parseEntry(node)
		if err != nil {
			return Baseline{}, err
		}
		if b.lists(entry.Key) {
			return Baseline{}, fmt.Errorf(`line %d: "runs" lists %s twice`, node.Line, entry.Key)
		}
		b.Runs = append(b.Runs, entry)
	}
	f.check(b.Runs != nil, "runs", "is empty")
	return b, f.err
}

// syntaxError adds the line if it is the first, which the decoder leaves out. Such an error gains a line when the text is moved down.
func syntaxError(err error, content []byte) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if moved := yaml.Unmarshal(append([]byte("\n"), content...), &yaml.Node{}); !strings.HasPrefix(problem, "line ") && moved != nil && moved.Error() != err.Error() {
		problem = "line 1: " + problem
	}
	return errors.New("it is not valid YAML: " + problem)
}

func parseEntry(node *yaml.Node) (Entry, error) {
	f := readFields(node, "a run", "tool", "driver", "standIn", "required", "maxSlowdown", "knownFailures", "mustPass")
	f.require("tool", "driver", "required")
	e := Entry{
		Key:      Key{f.text("tool"), f.text("driver"), f.boolean("standIn")},
		Required: new(f.boolean("required")), MaxSlowdown: f.number("maxSlowdown", reports.MaxSlowdown), lines: map[string]int{},
	}
	f.check(e.Driver == strings.ToLower(e.Driver), "driver", "must be in lower case")
	for _, item := range f.list("knownFailures") {
		known, err := parseKnownFailure(item)
		if err != nil {
			return e, err
		}
		if slices.ContainsFunc(e.KnownFailures, func(k KnownFailure) bool { return k.ID == known.ID }) {
			return e, fmt.Errorf(`line %d: "knownFailures" lists %q twice`, item.Line, known.ID)
		}
		e.KnownFailures = append(e.KnownFailures, known)
	}
	for _, item := range f.list("mustPass") {
		id := resolve(item)
		if id.Kind != yaml.ScalarNode {
			return e, fmt.Errorf(`line %d: each item of "mustPass" must be the ID of a promise, and nothing else`, item.Line)
		}
		e.MustPass, e.lines[id.Value] = append(e.MustPass, id.Value), item.Line
	}
	return e, f.err
}

func parseKnownFailure(node *yaml.Node) (KnownFailure, error) {
	f := readFields(node, "a known failure", "id", "message", "reason", "expires")
	f.require("id", "reason", "expires")
	known := KnownFailure{ID: f.text("id"), Reason: strings.TrimSpace(f.text("reason")), Expires: f.text("expires"), line: f.line("id")}
	_, err := time.Parse(time.DateOnly, known.Expires)
	f.check(err == nil, "expires", fmt.Sprintf("must be a date as YYYY-MM-DD, not %q", known.Expires))
	// A block scalar ends in a newline that nobody means to be matched.
	if pattern := strings.TrimRight(f.text("message"), "\n"); pattern != "" {
		if known.Message, err = regexp.Compile(pattern); err != nil {
			f.check(false, "message", "must be a regular expression: "+strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		} else {
			f.check(!known.Message.MatchString(""), "message", "matches even an empty message, so it does not tell one failure from another")
		}
	}
	return known, f.err
}
