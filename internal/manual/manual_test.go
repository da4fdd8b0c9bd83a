package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func repository() fs.FS { return os.DirFS("../..") }

// sources returns the content of the repository's pages, code, scripts and configuration, by path.
func sources(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(repository(), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), "_") || file == ".git" || file == "bin"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains([]string{"", ".md", ".go", ".sh", ".yaml", ".yml", ".html"}, path.Ext(file)):
			return nil
		}
		content, err := fs.ReadFile(repository(), file)
		files[file] = string(content)
		return err
	})
	if err != nil || files["README.md"] == "" {
		t.Fatalf("read %d files, which must include the README: %v", len(files), err)
	}
	return files
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	pages, err := generate(repository())
	if err != nil {
		t.Fatal(err)
	}
	for file, want := range pages {
		got, err := fs.ReadFile(repository(), file)
		if diff := cmp.Diff(string(want), string(got)); diff != "" || err != nil {
			t.Errorf("%s is stale; run 'make docs': %v\n%s", file, err, diff)
		}
	}
}

func TestReasonWithoutItsCommentIsRefused(t *testing.T) {
	source := "const (\n\t// It broke.\n\t// Fix it.\n\tOld Reason = \"OLD\"\n\tNew Reason = \"NEW\"\n)\n"
	_, err := readReasons(fstest.MapFS{"internal/fault/fault.go": {Data: []byte(source)}})
	if err == nil || !strings.Contains(err.Error(), "NEW needs") {
		t.Errorf("got %v", err)
	}
}

func TestEnvironmentPageListsExactlyTheVariables(t *testing.T) {
	const page = "docs/reference/environment.md"
	variable := regexp.MustCompile(`\b(DRYDOCK|CONFORMANCE)_[A-Z][A-Z_]*`)
	files := sources(t)
	listed, used := variable.FindAllString(files[page], -1), map[string]bool{}
	for file, content := range files {
		if path.Ext(file) == ".md" || strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, name := range variable.FindAllString(content, -1) {
			if !used[name] && !slices.Contains(listed, name) {
				t.Errorf("%s lacks %s, which %s uses", page, name, file)
			}
			used[name] = true
		}
	}
	for _, name := range listed {
		if !used[name] {
			t.Errorf("%s lists %s, which nothing uses", page, name)
		}
	}
}
