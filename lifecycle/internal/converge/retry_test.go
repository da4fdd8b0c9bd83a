package converge

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/progress"
	"github.com/drydock/drydock/internal/wait"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
)

func TestOnlyABusyAPIGetsAStepRepeated(t *testing.T) {
	etcd := &apierrors.StatusError{ErrStatus: metav1.Status{Code: 500, Message: "etcdserver: request timed out"}}
	r := retrier{view: diagnose.Cluster{Waiter: wait.Waiter{Timeout: time.Minute}}, progress: progress.New(io.Discard, 0)}
	for failure, want := range map[error]int{
		fmt.Errorf("apply: %w", etcd):                                    busyAttempts,
		errors.New("http2: client connection lost"):                      busyAttempts,
		apierrors.NewTimeoutError("slow", 0):                             busyAttempts,
		apierrors.NewInternalError(errors.New("failed calling webhook")): 1,
		fault.New(fault.Timeout, "waited: %w", etcd):                     1,
		nil: 1,
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			err := r.whileBusy(t.Context(), func() error { attempts++; return failure })
			if attempts != want || !errors.Is(err, failure) {
				t.Errorf("%v: %d attempts and %v, want %d", failure, attempts, err, want)
			}
		})
	}
}
