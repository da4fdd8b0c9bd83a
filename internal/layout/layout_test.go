// Package layout_test holds the repository to the rules in docs/architecture.md.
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

// backend matches every package below drivers. The allowed ones are named in each rule.
const backend = "^" + module + "internal/drivers/"

func layers(names string) string { return "^" + module + "internal/(" + names + ")" }

func TestImportsRunOneWay(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = "../.."
	out, err := shell.Run(list)
	if err != nil {
		t.Fatal(err)
	}
	const testOnly = "^github.com/onsi/|^k8s.io/kubernetes/"
	for _, rule := range []struct{ from, never, except string }{
		{from: "internal/suites|conformance|cmd/drydock-conformance", never: layers("lifecycle|assembly") + "|" + backend},
		{from: "internal/lifecycle", never: backend + "|" + layers("suites|reports|assembly"), except: module + "internal/drivers/sshclient"},
		{from: "internal/drivers", never: layers("lifecycle|suites|reports") + "|^k8s.io/", except: "k8s.io/utils/cpuset"},
		{from: "internal/(fixtures|base)", never: layers("lifecycle|suites|reports") + "|" + backend},
		{from: "internal/reports", never: layers("lifecycle|suites|drivers|fixtures") + "|" + testOnly},
		{from: "cmd/drydock$|cluster", never: testOnly},
	} {
		from, never := regexp.MustCompile("^"+module+"("+rule.from+")"), regexp.MustCompile(rule.never)
		checked := 0
		for line := range strings.Lines(string(out)) {
			packages := strings.Fields(line)
			if !from.MatchString(packages[0]) {
				continue
			}
			checked++
			for _, dependency := range packages[1:] {
				if never.MatchString(dependency) && dependency != rule.except {
					t.Errorf("%s depends on %s", packages[0], dependency)
				}
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule.from)
		}
	}
}

// What another module can import is promised for good, so a new package must not slip in.
func TestOnlyThePromisedPackagesCanBeImported(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-find", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")
	list.Dir = "../.."
	out, err := shell.Run(list)
	exported := slices.DeleteFunc(strings.Fields(strings.ReplaceAll(string(out), module, "")), func(path string) bool { return strings.Contains(path, "internal/") })
	if want := []string{"cluster", "conformance", "conformance/tool"}; err != nil || !slices.Equal(exported, want) {
		t.Errorf("got %v, want %v: %v", exported, want, err)
	}
}

func TestModuleCanBeInstalledAndMatchesTheKit(t *testing.T) {
	kubernetes := regexp.MustCompile(`k8s.io/kubernetes v\S+`)
	root, kit := read(t, "go.mod"), read(t, "internal/fixtures/nodeimage/modules/kubernetes.mod")
	if regexp.MustCompile(`(?m)^(replace|exclude)`).MatchString(root) {
		t.Error(`go.mod has a replace or an exclude, which "go install" refuses`)
	}
	if got, want := kubernetes.FindString(root), kubernetes.FindString(kit); got != want || got == "" {
		t.Errorf("the suites use %q and the kit %q, so Kubernetes would be compiled twice", got, want)
	}
}

func TestEveryReasonIsDocumented(t *testing.T) {
	page := read(t, "docs/troubleshooting.md")
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(read(t, "internal/base/fault/fault.go"), -1)
	if len(reasons) == 0 {
		t.Fatal("found no reasons")
	}
	for _, reason := range reasons {
		if !strings.Contains(page, "`"+reason[1]+"`") {
			t.Errorf("docs/troubleshooting.md lacks %s", reason[1])
		}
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
	if err := filepath.WalkDir("../../internal/lifecycle", func(path string, _ fs.DirEntry, err error) error {
		// There, an engine is a place where the user has an image, on any driver.
		if strings.HasSuffix(path, "imagetar") {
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
