package framework

import (
	"context"
	"encoding/json"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/version"

	"github.com/drydock/drydock/conformance/tool"
)

func (f *Framework) deleteCluster(ctx context.Context) {
	if f.KeepFailed && wentWrong() {
		return
	}
	ginkgo.By("deleting the cluster")
	// Not at the start, when even one request would give the cluster time.
	f.version = f.servedVersion(ctx)
	err := f.Tool.Delete(ctx)
	f.outlived = f.Has(tool.WholeMachine) && f.servedVersion(ctx) != ""
	Must(err)
}

// servedVersion is empty if the API does not answer.
func (f *Framework) servedVersion(ctx context.Context) string {
	if f.API == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	var info version.Info
	raw, err := f.API.Discovery().RESTClient().Get().AbsPath("/version").MaxRetries(0).DoRaw(ctx)
	if err != nil || json.Unmarshal(raw, &info) != nil {
		return ""
	}
	return info.GitVersion
}
