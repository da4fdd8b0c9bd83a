package framework_test

import (
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/drydock/drydock/suites/internal/framework"
)

func TestEachNeedsEveryElement(t *testing.T) {
	each := framework.Each(gomega.Equal("kubelet"))
	if matched, err := each.Match([]string{"kubelet", "kubelet"}); !matched || err != nil {
		t.Errorf("two that match: %t, %v", matched, err)
	}
	if matched, _ := each.Match([]string{}); matched {
		t.Error("an empty list matched, so a spec that found nothing would pass")
	}
	mixed := []string{"kubelet", "etcd"}
	if matched, err := each.Match(mixed); matched || err != nil {
		t.Errorf("one of two that matches: %t, %v", matched, err)
	}
	if message := each.FailureMessage(mixed); !strings.Contains(message, "every element") || !strings.Contains(message, "etcd") {
		t.Errorf("the message is %q", message)
	}
}
