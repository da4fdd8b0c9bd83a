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
		Use: "bench TOOL[,driver=D][,nodes=N][,kubernetes=V]...", Args: cobra.RangeArgs(1, bench.MaxEntries),
		Short:   "Time tools in turns, each up to a usable cluster, and write bench.json; ratios are to the second tool",
		Example: "  drydock-conformance bench drydock minikube,driver=none\n  drydock-conformance bench drydock,nodes=3 drydock --rounds 9",
	}
	rounds := cmd.Flags().Int("rounds", 5, "how often to time each tool")
	dir := cmd.Flags().String("report-dir", "_artifacts", "where to write bench.json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if *rounds < 1 || *rounds > bench.MaxRounds {
			return fault.New(fault.BadInput, "--rounds=%d is out of range", *rounds).Advise("Give between 1 and %d.", bench.MaxRounds)
		}
		var players []bench.Player
		for _, text := range args {
			c, err := s.newContender(text, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			players = append(players, c.player())
		}
		if err := os.MkdirAll(*dir, 0o755); err != nil {
			return fault.New(fault.BadInput, "--report-dir: %w", err).Advise("Give a directory that you can write to.")
		}
		result := reports.Bench{Started: time.Now().UTC(), Host: thisHost()}
		result.Entrants, err = bench.Run(cmd.Context(), players, *rounds, cmd.ErrOrStderr())
		if err == nil {
			for i := range result.Entrants {
				result.Entrants[i].SuiteVersion = cmdline.Version()
			}
			fmt.Fprint(cmd.OutOrStdout(), matrix.BenchText(result))
			err = result.Write(*dir)
		}
		for _, player := range players {
			if remote, ok := player.(io.Closer); ok {
				err = errors.Join(err, remote.Close())
			}
		}
		return err
	}
	return cmd
}

// playCommand is the process that bench starts in a test host.
func (s Suite) playCommand() *cobra.Command {
	return &cobra.Command{
		Use: "play ENTRY", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !testhost.Inside() {
				return fault.New(fault.BadInput, "this runs only in a test host")
			}
			c, err := s.newContender(args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			return bench.Serve(cmd.Context(), c, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

// contender is a bench.Local that finds what it needs when it is prepared.
type contender struct {
	bench.Local
	subject  subject
	settings string
	cache    string
	where    place
}

func (s Suite) newContender(text string, out io.Writer) (*contender, error) {
	entry, parseErr := bench.ParseEntry(text)
	subject, toolErr := s.findTool(entry.Tool)
	cache, cacheErr := userdirs.Cache()
	if err := cmp.Or(parseErr, toolErr, cacheErr); err != nil {
		return nil, err
	}
	if entry.Driver = cmp.Or(entry.Driver, subject.defaultDriver); entry.Driver == "ssh" {
		return nil, fault.New(fault.BadInput, "the driver ssh cannot be timed, since its nodes are on other hosts").Advise("Give none, which installs the same.")
	}
	c := &contender{subject: subject, cache: cache, Local: bench.Local{
		Entry: entry, Name: subject.name, NewTool: subject.newTool, Dir: filepath.Join(cache, "runs"), Progress: out,
	}}
	if _, settings, found := strings.Cut(text, ","); found {
		c.settings = "," + settings
	}
	_, err := c.where.settle(subject, entry.Driver)
	return c, err
}

// fromMirror is true where a test host would otherwise lack the entry's Kubernetes.
func (c *contender) fromMirror() bool {
	return c.where.testHost && c.subject.argument == "drydock" && slices.Contains([]string{othertools.OlderRelease, othertools.NewerRelease}, c.KubernetesVersion)
}

// Prepare implements bench.Player.
func (c *contender) Prepare(ctx context.Context) (err error) {
	building := progress.New(c.Progress, 0)
	if c.Workload, err = workload.Archive(ctx, c.cache, building); err != nil {
		return err
	}
	if c.fromMirror() {
		files, err := othertools.Releases(ctx, c.cache, building)
		if err != nil {
			return err
		}
		mirror := othertools.ServeReleases(files)
		context.AfterFunc(ctx, mirror.Close)
		c.BinaryMirror = mirror.URL
	}
	return c.Local.Prepare(ctx)
}

func (c *contender) player() bench.Player {
	if !c.where.testHost {
		return c
	}
	return &bench.Remote{Launch: func(ctx context.Context, in io.Reader, out io.Writer) error {
		self, err := os.Executable()
		name := c.subject.argument
		if c.subject.external {
			name = testhost.ProgramPath(name)
		}
		job := testhost.Job{
			Driver: c.Driver, Drydock: drydockProgram(), Cache: c.cache, Command: []string{self, "play", name + c.settings},
			Stdin: in, Stdout: out, Stderr: c.Progress,
		}
		var needs []tool.Feature
		if c.fromMirror() {
			needs = append(needs, tool.Releases)
		}
		if err := cmp.Or(err, stock(ctx, &job, c.subject, needs)); err != nil {
			return err
		}
		return testhost.Run(ctx, job)
	}}
}
