//go:build linux

package keeper

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drydock/drydock/internal/wait"
)

func TestDialUsesTheKeepersSocketWhateverTheLengthOfThePath(t *testing.T) {
	k := Keeper{Dir: filepath.Join(t.TempDir(), strings.Repeat("long", 50))}
	if err := os.Mkdir(k.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(k.Dir)
	var hasNetwork atomic.Bool
	go func() {
		_ = Serve(t.Context(), func(fn func() error) error {
			if !hasNetwork.Load() {
				return errors.New("no network")
			}
			return fn()
		})
	}()
	var pid int
	if err := (wait.Waiter{Timeout: time.Minute}).For(t.Context(), "the keeper", func(ctx context.Context) (err error) {
		pid, err = k.pid(ctx)
		return err
	}); err != nil || pid != os.Getpid() {
		t.Fatalf("the keeper's PID is %d: %v", pid, err)
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := k.Dial(t.Context(), server.Listener.Addr().String()); err == nil {
		t.Fatal("without the cluster's network, the connection was made in the host's")
	}
	hasNetwork.Store(true)
	conn, err := k.Dial(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
	if answer, err := io.ReadAll(conn); !strings.Contains(string(answer), "404") {
		t.Errorf("got %q: %v", answer, err)
	}
}
