package extraconfig

import (
	"context"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

// awkward has characters that are special to a shell, systemd, YAML, a template, the kubelet's
// expansion of $(NAME), and anything that splits on commas or equals signs.
const awkward = " a  b,c=d \"e\" 'f' \\n $HOME $(KUBERNETES_SERVICE_HOST) $$ ${x} `id` %h %% ;|&<>*?~! #g: {{h}} [i] é\nj "

func verbatim(ctx context.Context, f *framework.Framework) {
	// The issuers are deliberately unsorted. The default is among them, so that existing tokens stay valid.
	issuers := []string{"https://z.example.com", "https://kubernetes.default.svc.cluster.local", "https://a.example.com"}
	options := []string{
		"controller-manager.cluster-name=" + awkward,
		"etcd.initial-cluster-token=" + awkward,
		"kubelet.provider-id=" + awkward,
	}
	// No top-level field of kube-proxy's configuration accepts arbitrary text.
	nested := ""
	if f.Has(tool.NestedProxyFields) {
		nested, options = awkward, append(options, "kube-proxy.detectLocal.bridgeInterface="+awkward)
	}
	for _, issuer := range issuers {
		options = append(options, "apiserver.service-account-issuer="+issuer)
	}
	f.Start(ctx, tool.StartOptions{ExtraConfig: options})

	node := f.ReadyNodes(ctx, 1)[0]
	framework.Same("the values in the running components", map[string][]string{
		"apiserver": issuers, "controller-manager": {awkward}, "etcd": {awkward}, "kubelet": {awkward}, "kube-proxy": {nested},
	}, map[string][]string{
		"apiserver":          f.Process(ctx, node.Name, "kube-apiserver").Values("service-account-issuer"),
		"controller-manager": {f.Process(ctx, node.Name, "kube-controller-manager").Last("cluster-name")},
		"etcd":               {f.Process(ctx, node.Name, "etcd").Last("initial-cluster-token")},
		"kubelet":            {node.Spec.ProviderID},
		"kube-proxy":         {proxyConfig(ctx, f, node.Name).DetectLocal.BridgeInterface},
	})
}
