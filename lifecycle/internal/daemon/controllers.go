// Package provide is a cluster's cloud: it supplies volumes and load balancers.
// It runs on the host, beside the forwarder, so it costs the cluster no pod and no image.
package provide

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/drydock/drydock/lifecycle/internal/node"
)

// Cluster is how the provider reaches one. Each function may be called before the cluster is up.
type Cluster struct {
	// Config returns the API's present address and credentials.
	Config func() (*rest.Config, error)
	// OnNode runs fn on a node. The error is ErrNoNode if the node was deleted.
	OnNode func(ctx context.Context, name string, fn func(*node.Node) error) error
	// Dial connects from any node to an address in the cluster.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Retry is the pause after a failure.
	Retry time.Duration
}

// ErrNoNode is for a node that the cluster no longer has.
var ErrNoNode = errors.New("the cluster has no such node")

// errLeftOver is for single objects, such as a volume on a stopped node, which a new client would not help.
var errLeftOver = errors.New("some are left over")

// longestPause bounds how long a volume waits after its node is back.
const longestPause = 5 * time.Second

type (
	watcher func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// job brings all its objects to what they should be, whenever one changes.
	job struct {
		name    string
		watches func(kubernetes.Interface) []watcher
		sync    func(context.Context, kubernetes.Interface) error
	}
)

// Run provides until the context ends.
func (c Cluster) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, j := range []job{volumes{c}.job(), (&balancers{dial: c.Dial, lifetime: ctx, open: map[types.UID]*balancer{}}).job()} {
		group.Go(func() {
			var last string
			report := func(err error) {
				if err != nil && err.Error() != last {
					last = err.Error()
					slog.Info("cannot provide "+j.name, "cause", err)
				}
			}
			// Not client-go's informers, which wait up to 30 s after each restart of the API.
			for ctx.Err() == nil {
				report(c.follow(ctx, j, report))
				select {
				case <-ctx.Done():
				case <-time.After(c.Retry):
				}
			}
		})
	}
	group.Wait()
}

// follow returns when a watch ends or the job fails as a whole.
func (c Cluster) follow(ctx context.Context, j job, report func(error)) error {
	config, err := c.Config()
	if err != nil {
		return err
	}
	limit := config.Timeout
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
	ctx, end := context.WithCancel(ctx)
	defer end()
	changed := make(chan struct{}, 1)
	changed <- struct{}{}
	for _, open := range j.watches(api) {
		events, err := open(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		defer events.Stop()
		go func() {
			defer end()
			for range events.ResultChan() {
				select {
				case changed <- struct{}{}:
				default:
				}
			}
		}()
	}
	return c.repeat(ctx, changed, func() error {
		limited, cancel := context.WithTimeout(ctx, 4*limit)
		defer cancel()
		err := j.sync(limited, api)
		report(err)
		return err
	})
}

// repeat runs pass at once on every change and, while objects are left over, after pauses that grow.
func (c Cluster) repeat(ctx context.Context, changed <-chan struct{}, pass func() error) error {
	var again <-chan time.Time
	for pause := c.Retry; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
			pause = c.Retry
		case <-again:
			pause = min(2*pause, max(c.Retry, longestPause))
		}
		switch err := pass(); {
		case err == nil:
			again = nil
		case errors.Is(err, errLeftOver):
			again = time.After(pause)
		default:
			return err
		}
	}
}

// warn leaves one event for each object and reason, where "kubectl describe" shows it.
func warn(ctx context.Context, api kubernetes.Interface, kind string, object metav1.ObjectMeta, reason, message string) error {
	_, err := api.CoreV1().Events(object.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: string(object.UID) + "." + strings.ToLower(reason)},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: object.Namespace, Name: object.Name, UID: object.UID},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, Source: corev1.EventSource{Component: "drydock"},
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
