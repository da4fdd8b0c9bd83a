package lifecycle

import (
	"bytes"
	"context"
	"os"

	"github.com/drydock/drydock/lifecycle/internal/forward"
	"github.com/drydock/drydock/lifecycle/internal/node"
	"github.com/drydock/drydock/lifecycle/internal/pullproxy"
	"github.com/drydock/drydock/lifecycle/spec"
)

// proxy is that of the command that is running, since it changes with the network that a laptop is on.
func (c *cluster) proxy() (pullproxy.Settings, error) {
	if c.state.Spec.Offline || c.state.Spec.NoKubernetes {
		return pullproxy.Settings{}, nil
	}
	return pullproxy.Read(os.Getenv)
}

func (r *run) syncProxy(ctx context.Context) error {
	proxy, err := r.proxy()
	if err != nil {
		return err
	}
	return each(ctx, r.nodes, func(ctx context.Context, n *node.Node) error {
		if err := setProxy(ctx, n, proxyScript(proxy, r.state.Spec.Options, n)); err != nil {
			return err
		}
		for port, target := range proxy.Tunnels {
			if err := r.waiter().For(ctx, "the way from "+n.Name+" to the proxy at "+target, func(ctx context.Context) error {
				conn, err := n.DialContext(ctx, "tcp", forward.Address(port))
				if err != nil {
					return err
				}
				_ = conn.Close() // The other end may have closed it first.
				return nil
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

func proxyScript(proxy pullproxy.Settings, options spec.Options, n *node.Node) []byte {
	return proxy.Script("localhost", n.Address.Masked().String(), options.PodRange().String(), options.ServiceRange().String(), ".svc", "."+options.DNSDomain())
}

// setProxy leaves the script as it is given only once containerd has read it, so that a killed start is made up for.
func setProxy(ctx context.Context, n *node.Node, script []byte) error {
	if current, err := n.ReadFile(ctx, pullproxy.Path); err != nil || bytes.Equal(current, script) {
		return err
	}
	if err := n.WriteFile(ctx, pullproxy.Path, append([]byte("# unfinished\n"), script...)); err != nil {
		return err
	}
	// Containers outlive it.
	if _, err := n.Run(ctx, "systemctl", "restart", n.RuntimeUnit); err != nil {
		return err
	}
	return n.WriteFile(ctx, pullproxy.Path, script)
}
