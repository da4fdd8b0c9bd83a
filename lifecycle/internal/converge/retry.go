package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
)

// busyAttempts is how often a step is run against an API server that is too busy for it.
const busyAttempts = 4

// patiently repeats a step that the API gave up on. While the controllers
// start on a slow node, etcd can take longer over a write than it allows itself.
func (r *run) patiently(step func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for attempt := 1; ; attempt++ {
			err := r.pastWebhooks(ctx, step)
			if attempt == busyAttempts || !busy(err) {
				return err
			}
			r.Progress.Note("the API server is busy: %v", err)
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(r.slowed(time.Second)):
			}
		}
	}
}

// pastWebhooks repeats a step for as long as a webhook's backend may still be starting.
func (r *run) pastWebhooks(ctx context.Context, step func(context.Context) error) error {
	var last error
	// Not the wait's context: the step has waits of its own.
	waitErr := r.waiter().For(ctx, "a webhook", func(context.Context) error {
		last = r.diagnose().Blame(ctx, step(ctx))
		if errors.Is(last, diagnose.ErrWebhookDown) {
			return last
		}
		return nil
	})
	return cmp.Or(waitErr, last)
}

func busy(err error) bool {
	// A wait that ran out has had its time.
	if reason, _ := fault.Explain(err); reason != fault.Failed {
		return false
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	// A starved one misses the client's pings, too.
	return utilnet.IsHTTP2ConnectionLost(err) || ok && (apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err) ||
		(status.ErrStatus.Code == http.StatusInternalServerError && strings.HasPrefix(status.ErrStatus.Message, "etcdserver: ")))
}
