package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/upstream"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
	"github.com/drydock/drydock/suites/internal/sandboxes"
)

// gatewayCoreTests is the size of the HTTP core profile in nodeimage.GatewayAPIVersion. Checking it shows that no test was skipped.
const gatewayCoreTests = 37

// GatewayRun is one run of the Gateway API's conformance tests for the core of the HTTP profile.
type GatewayRun struct {
	Cluster
	// Report must have the Subject and the Host set.
	Report    reports.Report
	ReportDir string
	// Focus, if set, is a regular expression that chooses tests by name.
	Focus string
	// Rerun is the command that repeats the run. A regular expression is appended to it, with no space.
	Rerun string
	// Out gets a line for each result.
	Out io.Writer
}

// Run runs the tests on an offline node that has been stopped and started, and writes the report.
func (r *GatewayRun) Run(ctx context.Context) (err error) {
	r.Report.Started, r.Report.Shards, r.Report.ShardCount = time.Now().UTC(), []int{1}, 1
	defer func() { err = errors.Join(err, r.delete(ctx)) }()
	if err := r.prepareGateway(ctx); err != nil {
		return err
	}
	var class string
	if err := r.Progress.Step("start, stop and start the cluster", func() (err error) {
		class, err = r.startGateway(ctx)
		return err
	}); err != nil {
		return err
	}
	r.Progress.Note("running the tests against the GatewayClass %s", class)
	out, runErr := r.Sandbox.Run(ctx, nil, r.files.Tests, "-test.v", "-test.run=^TestConformance$/"+r.Focus, "--kubeconfig="+r.Sandbox.Kubeconfig(),
		"--gateway-class="+class, "--conformance-profiles=GATEWAY-HTTP", "--supported-features=Gateway,HTTPRoute,ReferenceGrant", "--cleanup-base-resources=false")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := r.record(out); err != nil {
		return err
	}
	if count := len(r.Report.Results); count == 0 || (r.Focus == "" && count != gatewayCoreTests) {
		return errors.Join(fmt.Errorf("%d of the profile's %d tests ran", count, gatewayCoreTests), runErr)
	}
	// A test that failed explains the exit code, and is in the report.
	if slices.ContainsFunc(r.Report.Results, func(result reports.Result) bool { return result.Outcome.Bad() }) {
		return nil
	}
	return runErr
}

func (r *GatewayRun) prepareGateway(ctx context.Context) error {
	if err := sandboxes.Create(ctx, r.Sandbox); err != nil {
		return err
	}
	info, err := r.Tool.Describe(ctx)
	if err != nil {
		return err
	}
	// The tests deploy a DNS server that forwards to the internet, so the cluster is always offline.
	for _, feature := range []tool.Feature{tool.GatewayAddon, tool.Restart, tool.OfflineSwitch} {
		if !slices.Contains(info.Features, feature) {
			return fault.New(fault.BadInput, "%s lacks the feature %s", r.Report.Name(), feature).Advise("Give another tool or driver.")
		}
	}
	r.Sandbox.Features, r.timeouts = info.Features, framework.NewTimeouts(info.Slowdown)
	r.Report.ToolVersion, r.Report.KubernetesVersion = info.Version, info.KubernetesVersion
	r.Report.Host.Setup = "upstream's test images were rebuilt from their source"
	if err := r.Tool.Prepare(ctx, []tool.Feature{tool.GatewayAddon}); err != nil {
		return err
	}
	r.Sandbox.Progress = nil
	r.files, err = upstream.BuildGateway(ctx, r.Cache, r.Progress)
	return err
}

// startGateway returns the name of the GatewayClass.
func (r *GatewayRun) startGateway(ctx context.Context) (string, error) {
	r.started = true
	if err := r.Tool.Start(ctx, tool.StartOptions{Gateway: true, Outside: tool.Offline}); err != nil {
		return "", err
	}
	if err := r.Tool.LoadImage(ctx, r.files.Images); err != nil {
		return "", err
	}
	if err := r.Tool.Stop(ctx); err != nil {
		return "", err
	}
	if err := r.Tool.Start(ctx, tool.StartOptions{}); err != nil {
		return "", err
	}
	status, err := r.Tool.Status(ctx)
	if err != nil {
		return "", err
	}
	r.Report.AddImageOrigin(status.ImageOrigin)
	// The tests connect to the listeners' own ports. Whatever else has those on the host must not get their requests.
	if _, port, _ := net.SplitHostPort(status.GatewayHTTP); port != "80" {
		return "", fault.New(fault.HostUnsuitable, "the Gateways' port 80 is at %q on the host", status.GatewayHTTP).Advise("Run this as a user who may open port 80.")
	}
	client, err := probe.Connect(r.Sandbox, r.timeouts.Request)
	if err != nil {
		return "", err
	}
	return probe.GatewayClass(ctx, client.Config)
}

// record writes the report, with the tests' whole output as the evidence of each failure.
func (r *GatewayRun) record(out string) error {
	const evidence = reports.EvidenceDir + "/gateway-api"
	dir := filepath.Join(r.ReportDir, evidence)
	if err := errors.Join(reports.ClearEvidence(r.ReportDir), os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "spec.log"), []byte(redact.Text(out)), 0o644)); err != nil {
		return err
	}
	for _, result := range gatewayResults(out) {
		result.Rerun = r.Rerun + shell.Join("^"+result.Promise+"$")
		if result.Outcome.Bad() {
			result.Evidence = evidence
		}
		r.Report.Results = append(r.Report.Results, result)
		_, _ = io.WriteString(r.Out, result.Text(r.ReportDir))
	}
	r.Report.Seconds = time.Since(r.Report.Started).Round(time.Millisecond).Seconds()
	return r.Report.Write(r.ReportDir)
}

// gatewayResults reads the output of "go test -v". Upstream's own report counts a parallel test as passed before it has run.
func gatewayResults(out string) (results []reports.Result) {
	for _, match := range regexp.MustCompile(`(?m)^    --- (PASS|FAIL): TestConformance/(\w+) \(([\d.]+)s\)$`).FindAllStringSubmatch(out, -1) {
		result := reports.Result{ID: "gateway-api/" + match[2], Level: reports.Extended, Promise: match[2], Outcome: reports.Passed}
		result.Seconds, _ = strconv.ParseFloat(match[3], 64)
		if match[1] == "FAIL" {
			result.Outcome = reports.Failed
			result.Message = strings.Join(regexp.MustCompile(`--- FAIL: TestConformance/`+match[2]+`[/ ].*`).FindAllString(out, -1), "\n")
		}
		results = append(results, result)
	}
	return results
}
