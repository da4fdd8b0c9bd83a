package extraconfig

import (
	"context"
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/observe"
	"github.com/drydock/drydock/suites/internal/promise"
)

// awkward has characters that are special to a shell, systemd, YAML, a template, the kubelet's
// expansion of $(NAME), and anything that splits on commas or equals signs.
const awkward = " a  b,c=d \"e\" 'f' \\n $HOME $(KUBERNETES_SERVICE_HOST) $$ ${x} `id` %h %% ;|&<>*?~! #g: {{h}} [i] é\nj "

func verbatim(f *framework.Framework) {
	It("extraconfig/verbatim: Values reach the component unaltered whatever punctuation they hold, and repeated flags keep their order.",
		f.Promise(promise.Needs(tool.ExtraConfig)),
		func(ctx context.Context) {
			// The issuers are deliberately unsorted. The default is among them, so that existing tokens stay valid.
			issuers := []string{"https://z.example.com", "https://kubernetes.default.svc.cluster.local", "https://a.example.com"}
			options := []string{"controller-manager.cluster-name=" + awkward, "kubelet.provider-id=" + awkward}
			if f.Has(tool.Kubeadm) {
				options = append(options, "etcd.initial-cluster-token="+awkward)
			}
			// No top-level field of kube-proxy's configuration accepts arbitrary text.
			if f.Has(tool.NestedProxyFields) {
				options = append(options, "kube-proxy.detectLocal.bridgeInterface="+awkward)
			}
			for _, issuer := range issuers {
				options = append(options, "apiserver.service-account-issuer="+issuer)
			}
			f.Start(ctx, tool.StartOptions{ExtraConfig: options})

			node := f.ReadyNodes(ctx, 1)[0]
			raw, err := f.API.Discovery().RESTClient().Get().AbsPath("/.well-known/openid-configuration").DoRaw(ctx)
			framework.Must(err)
			var discovery struct{ Issuer string }
			framework.Must(json.Unmarshal(raw, &discovery))
			want, got := map[string][]string{}, map[string][]string{}
			want["the first issuer"], got["the first issuer"] = issuers[:1], []string{discovery.Issuer}
			want["kubelet"], got["kubelet"] = []string{awkward}, []string{node.Spec.ProviderID}
			if f.Has(tool.NestedProxyFields) {
				want["kube-proxy"], got["kube-proxy"] = []string{awkward}, []string{observe.ProxyConfig(ctx, f, node.Name).DetectLocal.BridgeInterface}
			}
			// These have no effect that shows the exact text.
			if f.Has(tool.Kubeadm) {
				want["apiserver"], got["apiserver"] = issuers, f.CommandLine(ctx, node.Name, "kube-apiserver").Values("service-account-issuer")
				want["controller-manager"], got["controller-manager"] = []string{awkward}, []string{f.CommandLine(ctx, node.Name, "kube-controller-manager").Last("cluster-name")}
				want["etcd"], got["etcd"] = []string{awkward}, []string{f.CommandLine(ctx, node.Name, "etcd").Last("initial-cluster-token")}
			}
			framework.Same("the values in the running components", want, got)
		})
}
