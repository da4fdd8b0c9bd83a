package converge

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
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
)

// busyAttempts is how often a step is run against an API server that is too busy for it.
const busyAttempts = 4

// retrier repeats a step that failed for a passing reason on the API's side.
type retrier struct {
	view     diagnose.Cluster
	progress *progress.Reporter
}

// whileBusy repeats a step whose request the API server gave up on. While the
// controllers start on a slow node, a write can take longer than etcd's own timeout.
func (r retrier) whileBusy(ctx context.Context, step func() error) error {
	for attempt := 1; ; attempt++ {
		err := r.whileWebhookStarts(ctx, step)
		if attempt == busyAttempts || !busy(err) {
			return err
		}
		r.progress.Note("the API server is busy: %v", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(r.view.Slowdown) * time.Second):
		}
	}
}

// whileWebhookStarts repeats a step for as long as a webhook's backend may still be starting.
func (r retrier) whileWebhookStarts(ctx context.Context, step func() error) error {
	var last error
	// The step does not get the wait's deadline, since it has waits of its own.
	waitErr := r.view.Waiter.For(ctx, "a webhook", func(context.Context) error {
		if last = r.view.Blame(ctx, step()); errors.Is(last, diagnose.ErrWebhookDown) {
			return last
		}
		return nil
	})
	return cmp.Or(waitErr, last)
}

func busy(err error) bool {
	// An error with a known reason, such as a wait that timed out, is final.
	if reason, _ := fault.Explain(err); reason != fault.Failed {
		return false
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	// An API server that is short of CPU also misses the client's HTTP/2 pings.
	return utilnet.IsHTTP2ConnectionLost(err) || ok && (apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err) ||
		(status.ErrStatus.Code == http.StatusInternalServerError && strings.HasPrefix(status.ErrStatus.Message, "etcdserver: ")))
}
