package promise

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/reports"
)

// These are the keys of Ginkgo's label sets, and the labels that have no value.
const (
	levelKey           = "Level"
	profileKey         = "Profile"
	needsKey           = "Feature"
	usesKey            = "Uses"
	lengthKey          = "Length"
	aloneLabel         = "Serial"
	firstLabel         = "First"
	timedLabel         = "Timed"
	otherVersionsLabel = "OtherVersions"
)

func set[Value ~string | int](key string, values ...Value) (labels ginkgo.Labels) {
	for _, value := range values {
		labels = append(labels, fmt.Sprint(key, ":", value))
	}
	return labels
}

// Profile groups promises under one verdict. It goes on the Describe.
func Profile(name string) ginkgo.Labels { return set(profileKey, name) }

// Core marks a promise that every tool on every driver should keep, and that every change is checked against.
func Core() ginkgo.Labels { return set(levelKey, reports.Core) }

// Extended marks every other promise.
func Extended() ginkgo.Labels { return set(levelKey, reports.Extended) }

// Needs names the features without which the promise is unsupported.
func Needs(features ...tool.Feature) ginkgo.Labels { return set(needsKey, features...) }

// Uses names optional features that the spec uses if the tool has them, and that the tool may need to prepare.
func Uses(features ...tool.Feature) ginkgo.Labels { return set(usesKey, features...) }

// Length multiplies the time limit of a spec that takes many starts. The longest specs begin first.
func Length(factor int) ginkgo.Labels { return set(lengthKey, factor) }

// Alone keeps other specs from running meanwhile, since this one changes or compares the host.
func Alone() ginkgo.Labels { return ginkgo.Labels{aloneLabel} }

// First runs the spec alone before all others, and gives it the state of the host from before the tool
// was prepared. Otherwise a change that only the tool's first cluster makes would go unnoticed.
func First() ginkgo.Labels { return ginkgo.Labels{firstLabel, aloneLabel} }

// Timed marks a promise about how soon something happens. It is not conformant under a large slowdown.
func Timed() ginkgo.Labels { return ginkgo.Labels{timedLabel} }

// OtherVersions marks a spec that does not run the tool's default Kubernetes, so its version and image origin are not reported.
func OtherVersions() ginkgo.Labels { return ginkgo.Labels{otherVersionsLabel} }
