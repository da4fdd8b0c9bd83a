package status

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/cmdline"
	"github.com/drydock/drydock/internal/redact"
	"github.com/drydock/drydock/lifecycle/internal/instance"
	"github.com/drydock/drydock/lifecycle/internal/store"
	"github.com/drydock/drydock/lifecycle/spec"
)

// supportVersion is the format of a support archive.
const supportVersion = 1

// WriteSupportArchive writes a zip of the status, the stored state, the nodes' logs and the API's warnings.
// It reads no key, kubeconfig or object of the user's, and redacts what it does read.
func WriteSupportArchive(ctx context.Context, c *instance.Cluster, lines int, out io.Writer) error {
	status, err := Observe(ctx, c)
	if err != nil {
		return err
	}
	options := c.State.Spec.Options
	if c.State.Fallback != nil {
		options = slices.Concat(options, c.State.Fallback.Options)
	}
	archive := supportArchive{zip: zip.NewWriter(out), secrets: secretValues(options)}
	archive.addJSON("about.json")(json.MarshalIndent(struct {
		Version int    `json:"version"`
		Drydock string `json:"drydock"`
		Host    string `json:"host"`
	}{supportVersion, cmdline.Version(), runtime.GOOS + "/" + runtime.GOARCH}, "", "  "))
	archive.addJSON("status.json")(json.MarshalIndent(status, "", "  "))
	archive.addJSON("state.json")(json.MarshalIndent(withoutContents(c.State), "", "  "))
	archive.add("warnings.log", warnings(ctx, c))
	for i, n := range status.Nodes {
		archive.add(path.Join(n.Name, "console.log"), c.Console(ctx, c.Machine(c.State.Spec.Nodes[i])))
		if n.State != drivers.Running {
			continue
		}
		logs, err := Logs(ctx, c, c.State.Spec.Nodes[i], lines)
		if err != nil {
			logs = append(logs, Log{Source: "error", Text: err.Error()})
		}
		// A pod has a log for each of its containers.
		texts := map[string][]string{}
		for _, log := range logs {
			texts[log.Source] = append(texts[log.Source], log.Text)
		}
		for source, parts := range texts {
			archive.add(path.Join(n.Name, source+".log"), strings.Join(parts, "\n\n"))
		}
	}
	return errors.Join(ctx.Err(), archive.err, archive.zip.Close())
}

// withoutContents leaves only the names of the user's files, which may hold keys.
func withoutContents(state store.State) store.State {
	names := func(files []spec.File) (bare []spec.File) {
		for _, file := range files {
			bare = append(bare, spec.File{Name: file.Name})
		}
		return bare
	}
	state.Spec.Files = names(state.Spec.Files)
	if state.Fallback != nil {
		state.Fallback = new(*state.Fallback)
		state.Fallback.Files = names(state.Fallback.Files)
	}
	return state
}

// secretValues hides the values of options that are named like a secret, in each spelling that JSON or a log gives them.
func secretValues(options spec.Options) *strings.Replacer {
	const shortest = 6 // Shorter values, such as "true" and "24h", would blank half of a log.
	var pairs []string
	for _, option := range options {
		if len(option.Value) >= shortest && regexp.MustCompile(`(?i)token|passw|secret|credential`).MatchString(option.Key) {
			inJSON, _ := json.Marshal(option.Value)
			for _, quoted := range []string{string(inJSON), fmt.Sprintf("%q", option.Value), `"` + option.Value + `"`} {
				pairs = append(pairs, quoted[1:len(quoted)-1], redact.Mark)
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// supportArchive keeps its first error.
type supportArchive struct {
	zip     *zip.Writer
	secrets *strings.Replacer
	err     error
}

func (a *supportArchive) add(name, text string) {
	if a.err != nil || text == "" {
		return
	}
	var file io.Writer
	if file, a.err = a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}); a.err == nil {
		_, a.err = io.WriteString(file, redact.Text(a.secrets.Replace(text))+"\n")
	}
}

func (a *supportArchive) addJSON(name string) func([]byte, error) {
	return func(content []byte, err error) {
		a.err = errors.Join(a.err, err)
		a.add(name, string(content))
	}
}
