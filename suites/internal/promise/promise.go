// Package promise defines the Ginkgo labels that describe a promise, and reads them back from the specs.
// A promise is an It whose text is its ID, a colon and what it promises.
package promise

import (
	"slices"
	"strconv"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/extensions/globals"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
)

// Promise describes one spec. The label of the same name explains each field.
type Promise struct {
	// ID is FAMILY/NAME, and never changes.
	ID string
	// Text is the promise in a sentence or two, for the reports and the manual.
	Text                               string
	Level                              reports.Level
	Profile                            string
	Needs, Uses                        []tool.Feature
	Length                             int
	Alone, First, Timed, OtherVersions bool
}

// Parse reads the text and the labels of an It.
func Parse(text string, labels []string) Promise {
	var p Promise
	p.ID, p.Text, _ = strings.Cut(text, ": ")
	for _, label := range labels {
		switch key, value, _ := strings.Cut(label, ":"); key {
		case levelKey:
			p.Level = reports.Level(value)
		case profileKey:
			p.Profile = value
		case needsKey:
			p.Needs = append(p.Needs, tool.Feature(value))
		case usesKey:
			p.Uses = append(p.Uses, tool.Feature(value))
		case lengthKey:
			p.Length, _ = strconv.Atoi(value) // Only Length makes this label.
		case aloneLabel:
			p.Alone = true
		case firstLabel:
			p.First = true
		case timedLabel:
			p.Timed = true
		case otherVersionsLabel:
			p.OtherVersions = true
		}
	}
	return p
}

// List returns the promises that declare adds to Ginkgo's tree, in the order of their declaration. It leaves out
// those that Ginkgo's own flags filter. Ginkgo has one tree for the process, which is empty afterwards.
func List(declare func()) (promises []Promise) {
	globals.Reset()
	defer globals.Reset()
	// Ginkgo's own order follows the paths of the source files, which differ between builds.
	var order []string
	remove := ginkgo.AddTreeConstructionNodeArgsTransformer(func(_ types.NodeType, _ ginkgo.Offset, text string, args []any) (string, []any, []error) {
		order = append(order, Parse(text, nil).ID)
		return text, args, nil
	})
	defer remove()
	ginkgo.Describe("", declare)
	for _, spec := range ginkgo.PreviewSpecs("").SpecReports.WithLeafNodeType(types.NodeTypeIt) {
		if spec.State != types.SpecStateSkipped {
			promises = append(promises, Parse(spec.LeafNodeText, spec.Labels()))
		}
	}
	slices.SortFunc(promises, func(a, b Promise) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	return promises
}

// Unmet says why the promise cannot be checked with these features, or returns "".
func (p Promise) Unmet(features []tool.Feature) string {
	missing := slices.DeleteFunc(slices.Clone(p.Needs), func(need tool.Feature) bool { return slices.Contains(features, need) })
	switch undeclared := ofTool(missing); {
	case slices.Equal(undeclared, []string{string(tool.Kubeadm)}):
		return "it needs nodes as kubeadm makes them, and the tool declares " + string(tool.CustomLayout)
	case undeclared != nil:
		return "the tool does not declare: " + strings.Join(undeclared, ", ")
	case slices.Contains(missing, tool.TestHost):
		return reports.NeedsTestHost
	case len(missing) > 0:
		return "it needs two releases of Kubernetes, or micromamba on the PATH to get them"
	}
	return ""
}

// ofTool leaves out the features that the run supplies.
func ofTool(features []tool.Feature) (names []string) {
	for _, feature := range features {
		if feature != tool.TestHost && feature != tool.Releases {
			names = append(names, string(feature))
		}
	}
	return names
}

// Catalog returns the promises as a report lists them. It leaves out those that belong to no profile.
func Catalog(promises []Promise) (catalog []reports.Promise) {
	for _, p := range promises {
		if p.Profile != "" {
			catalog = append(catalog, reports.Promise{ID: p.ID, Level: p.Level, Profile: p.Profile, Needs: ofTool(p.Needs), Timed: p.Timed})
		}
	}
	return catalog
}
