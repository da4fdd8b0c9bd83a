// Package layout_test holds the repository to the rules in docs/architecture.md.
package layout_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/shell"
)

const module = "github.com/drydock/drydock/"

// backend matches every package below drivers. The allowed ones are named in each rule.
const backend = "^" + module + "drivers/"

func TestImportsRunOneWay(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = "../.."
	out, err := shell.Run(list)
	if err != nil {
		t.Fatal(err)
	}
	const testOnly = "^github.com/onsi/|^k8s.io/kubernetes/"
	for _, rule := range []struct{ from, never, except string }{
		{from: "suites|cmd/drydock-conformance", never: "^" + module + "lifecycle|" + backend},
		{from: "lifecycle", never: backend + "|^" + module + "(suites|reports)", except: module + "drivers/sshclient"},
		{from: "drivers", never: "^" + module + "(lifecycle|suites|reports)|^k8s.io/"},
		{from: "fixtures|internal", never: "^" + module + "(lifecycle|suites|reports)|" + backend},
		{from: "reports", never: "^" + module + "(lifecycle|suites|drivers|fixtures)|" + testOnly},
		{from: "cmd/drydock$", never: testOnly},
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

func TestModuleCanBeInstalledAndMatchesTheKit(t *testing.T) {
	kubernetes := regexp.MustCompile(`k8s.io/kubernetes v\S+`)
	root, kit := read(t, "go.mod"), read(t, "fixtures/nodeimage/modules/kubernetes.mod")
	if regexp.MustCompile(`(?m)^(replace|exclude)`).MatchString(root) {
		t.Error(`go.mod has a replace or an exclude, which "go install" refuses`)
	}
	if got, want := kubernetes.FindString(root), kubernetes.FindString(kit); got != want || got == "" {
		t.Errorf("the suites use %q and the kit %q, so Kubernetes would be compiled twice", got, want)
	}
}

func TestEveryReasonIsDocumented(t *testing.T) {
	page := read(t, "docs/troubleshooting.md")
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(read(t, "internal/fault/fault.go"), -1)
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
	if err := filepath.WalkDir("../../lifecycle", func(path string, _ fs.DirEntry, err error) error {
		// There, an engine is a place where the user has an image, on any driver.
		if strings.HasSuffix(path, "imagetar") {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			checked++
			code := regexp.MustCompile(`json:"\w+"`).ReplaceAllString(read(t, strings.TrimPrefix(path, "../../")), "")
			if found := name.FindString(code); found != "" {
				t.Errorf("%s has %s", path, found)
			}
		}
		return err
	}); err != nil || checked == 0 {
		t.Errorf("checked %d files: %v", checked, err)
	}
}
