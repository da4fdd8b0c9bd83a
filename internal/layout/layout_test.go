// Package layout_test holds the repository to the rules in docs/design/source-layout.md.
package layout_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/shell"
)

const module = "github.com/drydock/drydock/"

// unit is the top-level directory of a package of this module, and "" for any other package.
// Three packages count on their own, since they have other rules than the rest of their directories.
func unit(path string) string {
	rest, own := strings.CutPrefix(path, module)
	if !own {
		return ""
	}
	if rest == "conformance/tool" || rest == "internal/app" || rest == "internal/soakmodel" {
		return rest
	}
	top, _, _ := strings.Cut(rest, "/")
	return top
}

// list prints the template for every package of the module.
func list(t *testing.T, template string) (lines [][]string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", "list", "-tags=contract", "-f", template, "./...")
	cmd.Dir = "../.."
	out, err := shell.Run(cmd)
	if err != nil || len(out) == 0 {
		t.Fatalf("go list printed %q: %v", out, err)
	}
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

func TestImportsRunOneWay(t *testing.T) {
	// Each unit may import only those before it, so no two import each other.
	order := []string{"internal", "conformance/tool", "internal/soakmodel", "reports", "fixtures", "drivers", "lifecycle", "internal/app", "suites", "cluster", "conformance", "cmd", "examples"}
	for _, line := range list(t, `{{.ImportPath}} {{join .Imports " "}}`) {
		own := slices.Index(order, unit(line[0]))
		if own < 0 {
			t.Errorf("%s has no place in the order", line[0])
		}
		for _, imported := range line[1:] {
			if slices.Index(order, unit(imported)) > own {
				t.Errorf("%s imports %s", line[0], imported)
			}
		}
	}
}

func TestNothingDependsOnWhatItMustNotKnow(t *testing.T) {
	const (
		// backend matches every package below drivers. A rule names those that it allows.
		backend  = "^" + module + "drivers/"
		testOnly = "^github.com/onsi/|^k8s.io/kubernetes/"
	)
	own := func(names string) string { return "^" + module + "(" + names + ")" }
	packages := list(t, `{{.ImportPath}} {{join .Deps " "}}`)
	for _, rule := range []struct{ from, never, except string }{
		{from: "suites|conformance|cmd/drydock-conformance", never: own("lifecycle|internal/app") + "|" + backend},
		{from: "conformance/tool", never: own("[^i]") + "|" + testOnly},
		{from: "lifecycle", never: backend + "|" + own("reports|conformance"), except: module + "drivers/sshclient"},
		{from: "drivers", never: own("reports|conformance") + "|^k8s.io/", except: "k8s.io/utils/cpuset"},
		{from: "fixtures", never: own("reports|conformance")},
		{from: "reports", never: testOnly},
		{from: "cmd/drydock$|cluster", never: testOnly + "|" + own("suites")},
	} {
		from, never := regexp.MustCompile(own(rule.from)), regexp.MustCompile(rule.never)
		checked := 0
		for _, line := range packages {
			if !from.MatchString(line[0]) {
				continue
			}
			checked++
			for _, dependency := range line[1:] {
				if never.MatchString(dependency) && dependency != rule.except {
					t.Errorf("%s depends on %s", line[0], dependency)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule.from)
		}
	}
}

// A package that another module can import is promised for good, unless its top-level directory says that it is not.
func TestOnlyThePromisedPackagesAreSupported(t *testing.T) {
	unsupported := []string{"drivers", "fixtures", "lifecycle", "reports", "suites"}
	var supported []string
	for _, line := range list(t, `{{.ImportPath}} {{.Name}} {{len .GoFiles}}`) {
		path := strings.TrimPrefix(line[0], module)
		if line[1] != "main" && line[2] != "0" && !strings.Contains(path, "internal/") && !slices.Contains(unsupported, unit(line[0])) {
			supported = append(supported, path)
		}
	}
	if want := []string{"cluster", "conformance", "conformance/tool"}; !slices.Equal(supported, want) {
		t.Errorf("got %v, want %v", supported, want)
	}
	for _, dir := range unsupported {
		files, _ := filepath.Glob("../../" + dir + "/*.go")
		if !slices.ContainsFunc(files, func(file string) bool {
			return regexp.MustCompile(`(not|[Nn]one\b.*) a( |\n// )supported( |\n// )Go( |\n// )API`).MatchString(read(t, strings.TrimPrefix(file, "../../")))
		}) {
			t.Errorf("the package comment of %s does not say that it is not a supported Go API", dir)
		}
	}
}

func TestNoPackageOutgrowsOneJob(t *testing.T) {
	const most = 16
	for _, line := range list(t, `{{.ImportPath}} {{join .GoFiles " "}}`) {
		if files := len(line) - 1; files > most {
			t.Errorf("%s has %d source files; split it", line[0], files)
		}
	}
}

func TestModuleCanBeInstalledAndMatchesTheNodeImage(t *testing.T) {
	kubernetes := regexp.MustCompile(`k8s.io/kubernetes v\S+`)
	root, image := read(t, "go.mod"), read(t, "fixtures/nodeimage/modules/kubernetes.mod")
	if regexp.MustCompile(`(?m)^(replace|exclude)`).MatchString(root) {
		t.Error(`go.mod has a replace or an exclude, which "go install" refuses`)
	}
	if got, want := kubernetes.FindString(root), kubernetes.FindString(image); got != want || got == "" {
		t.Errorf("the suites use %q and the image %q, so Kubernetes would be compiled twice", got, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestLifecycleKnowsNoDriverByName(t *testing.T) {
	name := regexp.MustCompile(`"(native|docker|podman|qemu|virtualbox|vmware|ssh)"|Driver [!=]= "\w`)
	checked := 0
	if err := filepath.WalkDir("../../lifecycle", func(path string, _ fs.DirEntry, err error) error {
		// There, an engine is a place where the user has an image, on any driver.
		if strings.HasSuffix(path, "images") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			checked++
			code := regexp.MustCompile(`(json|yaml):"\w+"`).ReplaceAllString(read(t, strings.TrimPrefix(path, "../../")), "")
			if found := name.FindString(code); found != "" {
				t.Errorf("%s has %s", path, found)
			}
		}
		return err
	}); err != nil || checked == 0 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}
