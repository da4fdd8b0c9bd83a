package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/othertools"
	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/userdirs"
	"github.com/drydock/drydock/reports"
	"github.com/drydock/drydock/reports/matrix"
	"github.com/drydock/drydock/suites/internal/bench"
)

func (s Suite) benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "bench [TOOL[,driver=D][,nodes=N][,kubernetes=V]]...", Args: cobra.MaximumNArgs(bench.MaxEntries),
		Short: "Time tools in turns, each until its cluster is usable, and write bench.json",
		Long: "Time tools in turns, each until its cluster is usable, and write bench.json.\n\n" +
			"Without arguments, it times pairs of drydock and another tool on equal terms, in test hosts. With arguments, each ratio is to the second tool.",
		Example: "  drydock-conformance bench --pair=kind-docker\n  drydock-conformance bench drydock,nodes=3 drydock --rounds 9",
	}
	names := cmd.Flags().StringSlice("pair", nil, "time only the pairs with these `names`: "+strings.Join(bench.PairNames(), ", "))
	rounds := cmd.Flags().Int("rounds", 5, "how many times to measure each tool")
	dir := cmd.Flags().String("report-dir", "_artifacts", "where to write bench.json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *rounds < 1 || *rounds > bench.MaxRounds {
			return fault.New(fault.BadInput, "--rounds=%d is out of range", *rounds).Advise("Give between 1 and %d.", bench.MaxRounds)
		}
		pairs, err := choosePairs(*names, args)
		if err != nil {
			return err
		}
		var runners []bench.Runner
		for _, text := range append(pairs.Entries(), args...) {
			c, err := s.newBenchEntry(text, pairs != nil, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			runners = append(runners, c.runner())
		}
		if err := os.MkdirAll(*dir, 0o755); err != nil {
			return fault.New(fault.BadInput, "--report-dir: %w", err).Advise("Give a directory that you can write to.")
		}
		result := reports.Bench{Started: time.Now().UTC(), Host: thisHost()}
		result.Entrants, err = bench.Run(cmd.Context(), runners, *rounds, cmd.ErrOrStderr())
		if err == nil {
			for i := range result.Entrants {
				result.Entrants[i].SuiteVersion = cmdline.Version()
			}
			result.Pairs = pairs.Ratios(result.Entrants)
			fmt.Fprint(cmd.OutOrStdout(), matrix.BenchText(result))
			err = result.Write(*dir)
		}
		for _, runner := range runners {
			if remote, ok := runner.(io.Closer); ok {
				err = errors.Join(err, remote.Close())
			}
		}
		return err
	}
	return cmd
}

func choosePairs(names, entries []string) (bench.Pairs, error) {
	switch {
	case len(entries) > 0 && len(names) > 0:
		return nil, fault.New(fault.BadInput, "--pair cannot be combined with a list of tools").Advise("Leave one out.")
	case len(entries) > 0:
		return nil, nil
	case len(names) == 0:
		names = bench.PairNames()
	}
	return bench.FindPairs(names)
}

// playCommand is the hidden command that bench runs inside a test host.
func (s Suite) playCommand() *cobra.Command {
	return &cobra.Command{
		Use: "play ENTRY", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !testhost.Inside() {
				return fault.New(fault.BadInput, "this runs only in a test host")
			}
			c, err := s.newBenchEntry(args[0], true, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return bench.Serve(cmd.Context(), c, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// benchEntry is a bench.Local that also builds the workload image and serves a binary mirror when it is prepared.
type benchEntry struct {
	bench.Local
	subject  subject
	settings string
	cache    string
	hosts    hostOptions
	// offline is true if the entry must download nothing.
	offline bool
}

func (s Suite) newBenchEntry(text string, offline bool, out io.Writer) (*benchEntry, error) {
	entry, parseErr := bench.ParseEntry(text)
	subject, toolErr := s.findTool(entry.Tool)
	cache, cacheErr := userdirs.Cache()
	if err := cmp.Or(parseErr, toolErr, cacheErr); err != nil {
		return nil, err
	}
	if entry.Driver = cmp.Or(entry.Driver, subject.defaultDriver); entry.Driver == "ssh" {
		return nil, fault.New(fault.BadInput, "the driver ssh cannot be timed, since its nodes are on other hosts").Advise("Give none, which installs the same.")
	}
	c := &benchEntry{subject: subject, cache: cache, Local: bench.Local{
		Entry: entry, Name: subject.name, NewTool: subject.newTool, Dir: filepath.Join(cache, "runs"), Progress: out,
	}}
	if _, settings, found := strings.Cut(text, ","); found {
		c.settings = "," + settings
	}
	// Only in a test host do the other tools have images with the same binaries as drydock's.
	if offline && entry.Driver != "native" {
		c.hosts.testHost = testhost.Default
	}
	_, err := c.hosts.resolve(subject, entry.Driver)
	c.offline = offline || c.hosts.testHost != ""
	return c, err
}

// fromMirror reports whether the entry's Kubernetes release must come from a local mirror.
func (c *benchEntry) fromMirror() bool {
	return c.offline && c.subject.argument == "drydock" && slices.Contains([]string{othertools.OlderRelease, othertools.NewerRelease}, c.KubernetesVersion)
}

// Prepare implements bench.Runner.
func (c *benchEntry) Prepare(ctx context.Context) (err error) {
	building := progress.New(c.Progress, 0)
	if c.Workload, err = workload.Archive(ctx, c.cache, building); err != nil {
		return err
	}
	if c.fromMirror() {
		if c.BinaryMirror, err = c.serveMirror(ctx); err != nil {
			return err
		}
		c.HasImage = testhost.Inside()
	}
	return c.Local.Prepare(ctx)
}

// serveMirror returns the URL of a mirror that runs until the context ends.
func (c *benchEntry) serveMirror(ctx context.Context) (string, error) {
	files, err := othertools.Releases(ctx, c.cache, progress.New(c.Progress, 0))
	if err != nil {
		return "", err
	}
	mirror := othertools.ServeReleases(files)
	context.AfterFunc(ctx, mirror.Close)
	return mirror.URL, nil
}

func (c *benchEntry) runner() bench.Runner {
	if c.hosts.testHost == "" {
		return c
	}
	return &bench.Remote{Launch: func(ctx context.Context, in io.Reader, out io.Writer) error {
		self, err := os.Executable()
		name := c.subject.argument
		if c.subject.external {
			name = testhost.ProgramPath(name)
		}
		job := testhost.Job{
			Driver: c.Driver, Drydock: drydockBinary(), Cache: c.cache, Command: []string{self, "play", name + c.settings},
			ReadsMemoryUse: true, Stdin: in, Stdout: out, Stderr: c.Progress,
		}
		var needs []tool.Feature
		if c.fromMirror() {
			mirror, err := c.serveMirror(ctx)
			if err != nil {
				return err
			}
			needs, job.ImageFlags = []tool.Feature{tool.Releases}, []string{"--kubernetes-version=" + c.KubernetesVersion, "--binary-mirror=" + mirror}
		}
		if err := cmp.Or(err, preload(ctx, &job, c.subject, needs)); err != nil {
			return err
		}
		return testhost.Run(ctx, job)
	}}
}
