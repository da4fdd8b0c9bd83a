package instance

import (
	"context"
	"errors"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/drydock/drydock/internal/apiclient"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
)

// RESTConfig reaches the API as the user does, through the port that is forwarded from the host.
func (c *Cluster) RESTConfig() (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(c.Store.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	return c.tuned(config), nil
}

// tuned gives a client's configuration the cluster's time limits, and makes it ignore the user's proxy.
func (c *Cluster) tuned(config *rest.Config) *rest.Config {
	// Above the 30 s that a webhook may take, so that the API server's error, which names the webhook, arrives first.
	config.Timeout = max(c.Scaled(10*time.Second), 35*time.Second)
	apiclient.Direct(config, c.Scaled(10*time.Second))
	return config
}

// ReachAPI returns a client of the first of the control planes that answers. It works without the daemon.
func (c *Cluster) ReachAPI(ctx context.Context, planes []int) (*rest.Config, kubernetes.Interface, error) {
	failure := errors.New("no control plane runs")
	for _, number := range planes {
		config, err := c.RESTConfig()
		if err != nil {
			return nil, nil, err
		}
		machine := c.Machine(number)
		config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return c.Driver.Dial(ctx, machine, kubeadm.APIPort)
		}
		api, err := kubernetes.NewForConfig(config)
		if err != nil {
			return nil, nil, err
		}
		limited, cancel := context.WithTimeout(ctx, c.Scaled(RequestTimeout))
		_, failure = ListNodes(limited, api)
		cancel()
		if failure == nil {
			return config, api, nil
		}
	}
	return nil, nil, failure
}

// ListNodes makes a single attempt, for a server that may be down. client-go would retry a refused connection for ten seconds.
func ListNodes(ctx context.Context, api kubernetes.Interface) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := api.CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Do(ctx).Into(&list)
	return list.Items, err
}
