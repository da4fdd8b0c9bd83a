package daemon

import (
	"context"
	"log/slog"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drydock/drydock/lifecycle/internal/instance"
)

// controller acts on the API's objects until its context ends or it fails.
type controller func(context.Context, kubernetes.Interface) error

// keepRunning starts the controller anew, with a new client, each time the API is back.
// Informers that were left to themselves would back off for up to 30 s after a restart
// of the API server, and would keep a port or a certificate that has changed.
func keepRunning(ctx context.Context, c *instance.Cluster, name string, run controller) {
	for last := ""; ctx.Err() == nil; {
		if err := runWhileAPIServes(ctx, c, run); err != nil && err.Error() != last {
			last = err.Error()
			slog.Info("cannot provide "+name, "cause", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(c.PollInterval(250 * time.Millisecond)):
		}
	}
}

func runWhileAPIServes(ctx context.Context, c *instance.Cluster, run controller) error {
	config, err := c.RESTConfig()
	if err != nil {
		return err
	}
	config.Timeout = 0 // It would end the watches.
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(client.Transport)
	api, err := kubernetes.NewForConfigAndClient(config, client)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// This watch is only there to end when the API server does.
	events, err := api.CoreV1().Namespaces().Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + metav1.NamespaceSystem})
	if err != nil {
		return err
	}
	defer events.Stop()
	go func() {
		defer cancel()
		for open := true; open; {
			_, open = <-events.ResultChan()
		}
	}()
	return run(ctx, api)
}
