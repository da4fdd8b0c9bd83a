package wait_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/wait"
)

func TestTimeoutNamesTheLastRealReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, explained := time.Now(), 0
		waiter := wait.Waiter{Timeout: time.Minute, Explain: func(string, error) { explained++ }}
		err := waiter.For(t.Context(), "the thing", func(ctx context.Context) error {
			if time.Since(began) < 25*time.Second {
				return errors.New("the disk is full")
			}
			<-ctx.Done()
			return ctx.Err()
		})
		if reason, _ := fault.Explain(err); reason != fault.Timeout || !strings.Contains(err.Error(), "the thing: the disk is full") {
			t.Errorf("got %s: %v", reason, err)
		}
		if explained < 2 {
			t.Errorf("explained itself %d times in a minute", explained)
		}
	})
}

func TestCertainCauseEndsTheWaitAtOnce(t *testing.T) {
	calls := 0
	err := wait.Waiter{Timeout: time.Hour}.For(t.Context(), "a pod", func(context.Context) error {
		calls++
		return fault.New(fault.PodTaint, "tainted")
	})
	if reason, _ := fault.Explain(err); reason != fault.PodTaint || calls != 1 {
		t.Errorf("got %s after %d calls", reason, calls)
	}
}

func TestCancelIsNoTimeout(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := wait.Waiter{Timeout: time.Hour}.For(ctx, "a pod", func(context.Context) error { cancel(); return errors.New("not yet") })
	if reason, _ := fault.Explain(err); reason != fault.Interrupted {
		t.Errorf("got %s: %v", reason, err)
	}
}

func TestProgressOutlastsTheTimeoutUntilItStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		err := wait.Waiter{Timeout: time.Minute}.For(t.Context(), "a download", func(context.Context) error {
			return &wait.Progress{Mark: int64(min(time.Since(began), 10*time.Minute).Seconds()), Text: "some"}
		})
		if reason, _ := fault.Explain(err); reason != fault.Timeout || time.Since(began) < 11*time.Minute || time.Since(began) > 12*time.Minute {
			t.Errorf("%v after %s", err, time.Since(began))
		}
	})
}

func TestLongWaitPollsLessAndStillEndsSoon(t *testing.T) {
	for _, ready := range []time.Duration{time.Second, 5 * time.Second, 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			began, calls := time.Now(), 0
			err := wait.Waiter{Timeout: time.Hour}.For(t.Context(), "a pod", func(context.Context) error {
				if calls++; time.Since(began) < ready {
					return errors.New("not yet")
				}
				return nil
			})
			late := time.Since(began) - ready
			if err != nil || late > min(ready/20, 250*time.Millisecond) || calls > 50+int(5*ready.Seconds()) {
				t.Errorf("ready after %s: seen %s late, after %d calls: %v", ready, late, calls, err)
			}
		})
	}
}
