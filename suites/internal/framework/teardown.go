package harness

import (
	"context"
	"encoding/json"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/version"

	"github.com/drydock/drydock/conformance/tool"
)

func (l *Lab) deleteCluster(ctx context.Context) {
	if l.KeepFailed && wentWrong() {
		return
	}
	ginkgo.By("deleting the cluster")
	// Not at the start, when even one request would give the cluster time.
	l.version = l.servedVersion(ctx)
	err := l.Tool.Delete(ctx)
	l.outlived = l.Has(tool.WholeMachine) && l.servedVersion(ctx) != ""
	Must(err)
}

// servedVersion is empty if the API does not answer.
func (l *Lab) servedVersion(ctx context.Context) string {
	if l.API == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, l.Timeouts.Request)
	defer cancel()
	var info version.Info
	raw, err := l.API.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err != nil || json.Unmarshal(raw, &info) != nil {
		return ""
	}
	return info.GitVersion
}
