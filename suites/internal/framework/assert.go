package framework

import (
	"errors"
	"fmt"

	"github.com/google/go-cmp/cmp"
	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/drydock/drydock/conformance/tool"
)

// Must fails the spec if err is not nil. An adapter's fault ends the spec as an error instead.
func Must(err error) {
	ginkgo.GinkgoHelper()
	if errors.Is(err, tool.ErrAdapter) || errors.Is(err, errors.ErrUnsupported) {
		Arrange(err)
	}
	if err != nil {
		ginkgo.Fail(err.Error())
	}
}

// Refusal checks that a command failed, and returns its output. An adapter's fault does not count, and ends the spec as an error.
func Refusal(what string, err error) string {
	ginkgo.GinkgoHelper()
	if err == nil {
		ginkgo.Fail(what + " succeeded, and should have failed")
	}
	failure, ran := errors.AsType[*tool.CommandError](err)
	if !ran || errors.Is(err, tool.ErrAdapter) {
		Must(err)
	}
	return failure.Output
}

// Same fails the spec with the difference between two values.
func Same[T any](what string, want, got T) {
	ginkgo.GinkgoHelper()
	if diff := cmp.Diff(want, got); diff != "" {
		ginkgo.Fail(fmt.Sprintf("%s (-want +got):\n%s", what, diff))
	}
}

// Each is Gomega's HaveEach with a correct failure message. In Gomega v1.40
// HaveEach's message reads as if one matching element were enough.
func Each(element types.GomegaMatcher) types.GomegaMatcher {
	return gcustom.MakeMatcher(gomega.HaveEach(element).Match).
		WithTemplate("Expected every element of\n{{.FormattedActual}}\n{{.To}} match\n{{format .Data 1}}", element)
}
