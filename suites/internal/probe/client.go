// Package probe checks the state of a cluster. Unlike package framework it returns errors and does not
// fail the spec, so that a soak test can go on to shrink the failing sequence.
package probe

import (
	"strings"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/apiclient"
)

// Client is a connection to a cluster, made from its kubeconfig.
type Client struct {
	API     kubernetes.Interface
	Config  *rest.Config
	Context string
}

// Connect takes the context with the shortest name that has the cluster's in it, or else the current one.
func Connect(sandbox *tool.Sandbox, timeout time.Duration) (c Client, err error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{Precedence: sandbox.Kubeconfigs()}).Load()
	if err != nil {
		return c, err
	}
	for name := range file.Contexts {
		if strings.Contains(name, sandbox.Cluster) && (c.Context == "" || len(name) < len(c.Context)) {
			c.Context = name
		}
	}
	if c.Context == "" {
		c.Context = file.CurrentContext
	}
	if c.Config, err = clientcmd.NewNonInteractiveClientConfig(*file, c.Context, &clientcmd.ConfigOverrides{}, nil).ClientConfig(); err != nil {
		return c, err
	}
	apiclient.Direct(c.Config, timeout)
	c.API, err = kubernetes.NewForConfig(c.Config)
	return c, err
}
