package reports

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"
)

// These types are the subset of JUnit that Jenkins' junit-10.xsd and the common readers all accept.
// The JUnit reporter of Ginkgo v2.32 writes attributes that the schema lacks.
type (
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Time     string `xml:"time,attr"`
	}
	junitRoot struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Skipped    int             `xml:"skipped,attr"`
		Timestamp  string          `xml:"timestamp,attr"`
		Properties []junitProperty `xml:"properties>property"`
		Cases      []junitCase     `xml:"testcase"`
	}
	junitProperty struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	}
	junitCase struct {
		Name      string        `xml:"name,attr"`
		ClassName string        `xml:"classname,attr"`
		Time      string        `xml:"time,attr"`
		Failure   *junitProblem `xml:"failure"`
		Error     *junitProblem `xml:"error"`
		Skipped   *junitProblem `xml:"skipped"`
		Output    string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// maxMessageBytes keeps a file within what CI systems accept. The evidence has the rest.
const maxMessageBytes = 32 << 10

// JUnit renders the report. It shows an error or a failure exactly when the run did not pass.
func (r Report) JUnit() ([]byte, error) {
	// The class name includes the driver, so that the jobs of a CI matrix do not collide.
	class := r.Tool + "." + r.Driver
	if r.StandIn != "" {
		class += "-standin" // This goes in the name because most readers show no properties.
	}
	suite := junitSuite{
		junitCounts: junitCounts{Name: class, Time: seconds(r.Seconds)},
		Timestamp:   r.Started.UTC().Format(time.RFC3339),
		Properties:  r.properties(),
	}
	results := r.Results
	if slices.Contains(r.Problems(), nothingRan) {
		results = append(slices.Clone(results), Result{ID: "run", Promise: "At least one spec runs.", Outcome: Errored, Message: nothingRan})
	}
	for _, result := range results {
		c := junitCase{Name: result.ID + " " + result.Promise, ClassName: class, Time: seconds(result.Seconds)}
		c.Output = caseOutput(result)
		switch {
		case result.Outcome == Flaky:
			c.Failure = problem(fmt.Sprintf("flaky: %d of %d runs passed\n%s", result.Passes, result.Runs, result.Message))
			suite.Failures++
		case result.Outcome == Failed:
			c.Failure = problem(result.Message)
			suite.Failures++
		case r.failsRun(result):
			c.Error = problem(result.Message)
			suite.Errors++
		case result.Outcome == Unsupported:
			c.Skipped = problem(result.Message)
			suite.Skipped++
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, c)
	}
	content, err := xml.MarshalIndent(junitRoot{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return []byte(xml.Header + string(content) + "\n"), err
}

func (r Report) properties() []junitProperty {
	properties := []junitProperty{{"toolVersion", r.ToolVersion}, {"kubernetesVersion", r.KubernetesVersion}, {"suiteVersion", r.SuiteVersion}}
	add := func(known bool, name, value string) {
		if known {
			properties = append(properties, junitProperty{name, value})
		}
	}
	add(r.ImageOrigin != "", "imageOrigin", r.ImageOrigin)
	add(r.StandIn != "", "standIn", r.StandIn)
	add(r.Host.OS != "", "host", r.Host.String())
	add(r.Host.OS != "", "seed", fmt.Sprint(r.Seed))
	add(r.Host.Setup != "", "setup", r.Host.Setup)
	add(r.Features != nil, "features", strings.Join(r.Features, ","))
	add(r.Slowdown != 0, "slowdown", fmt.Sprint(r.Slowdown))
	for _, profile := range r.Profiles() {
		add(true, "profile."+profile.Name, string(profile.Verdict))
		add(profile.Core != "", "profile."+profile.Name+".core", string(profile.Core))
	}
	return properties
}

func caseOutput(result Result) string {
	var lines []string
	for _, step := range result.Steps {
		lines = append(lines, fmt.Sprintf("%6.1fs %s", step.Seconds, step.Text))
	}
	if result.Evidence != "" {
		lines = append(lines, "Evidence: "+result.Evidence)
	}
	if result.Rerun != "" {
		lines = append(lines, "Rerun: "+result.Rerun)
	}
	return strings.Join(lines, "\n")
}

func seconds(value float64) string { return fmt.Sprintf("%.3f", value) }

func problem(message string) *junitProblem {
	message = Plain(message)
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "\n[cut]"
	}
	// Many readers show only the attribute.
	return &junitProblem{Message: message, Text: message}
}
