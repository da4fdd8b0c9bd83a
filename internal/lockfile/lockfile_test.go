package lockfile_test

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drydock/drydock/internal/lockfile"
)

func TestOneHolderAtATimeThoughTheFileComesAndGoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holders atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 20 {
				release, err := lockfile.Acquire(t.Context(), path, func() {})
				if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) != 1 || !lockfile.Held(path) {
					t.Error("the lock is shared, or not seen to be held")
				}
				time.Sleep(time.Millisecond)
				holders.Add(-1)
				release()
			}
		})
	}
	group.Wait()
	if _, err := os.Stat(path); err == nil || lockfile.Held(path) {
		t.Error("the lock outlives its last holder")
	}
}
