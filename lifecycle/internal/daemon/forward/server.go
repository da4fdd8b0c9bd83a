// Package forward carries connections from the host's loopback to the nodes,
// in one detached process per cluster.
package forward

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/lockfile"
)

// Plan is all that the forwarder should carry.
type Plan struct {
	Routes  map[string]Route `json:"routes"`
	Tunnels []Tunnel         `json:"tunnels"`
}

// Nodes is how the forwarder reaches them.
type Nodes struct {
	Dial  func(ctx context.Context, machine drivers.Machine, port uint16) (net.Conn, error)
	LogIn func(ctx context.Context, machine drivers.Machine) (drivers.Conn, error)
}

// contact is how to reach the forwarder. It listens on loopback TCP, since a
// Unix socket's path must be short; the token keeps other users out.
type contact struct {
	Address string `json:"address"`
	Token   string `json:"token"`
}

const requestTimeout = 5 * time.Second

func lockPath(dir string) string    { return filepath.Join(dir, "forward.lock") }
func contactPath(dir string) string { return filepath.Join(dir, "forward.json") }

type server struct {
	nodes   Nodes
	mu      sync.Mutex
	doors   map[string]*door
	tunnels map[Tunnel]context.CancelFunc
}

// Serve is the forwarder of the cluster in dir. It returns when told to stop.
func Serve(ctx context.Context, dir string, nodes Nodes) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The lock is the sign of life. Status holds it for an instant, so wait a little.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	release, err := lockfile.Acquire(patience, lockPath(dir), func() {})
	if err != nil {
		return err
	}
	defer release()

	control, err := new(net.ListenConfig).Listen(ctx, "tcp4", Address(0))
	if err != nil {
		return err
	}
	me := contact{Address: control.Addr().String(), Token: rand.Text()}
	content, err := json.Marshal(me)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(contactPath(dir), content, 0o600); err != nil {
		return err
	}
	go stopWhenLost(ctx, dir, content, stop)

	s := &server{nodes: nodes, doors: map[string]*door{}}
	defer func() { _, _ = s.update(ctx, &Plan{}) }()
	api := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: s.handler(ctx, me.Token, stop)}
	context.AfterFunc(ctx, func() { _ = api.Close() })
	if err := api.Serve(control); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// stopWhenLost ends a forwarder whose files are damaged or gone, since no command could reach it any more.
func stopWhenLost(ctx context.Context, dir string, contact []byte, stop func()) {
	defer stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		found, err := os.ReadFile(contactPath(dir))
		// Any other error, such as having no descriptor left, says nothing of the files.
		if (err == nil || errors.Is(err, fs.ErrNotExist)) && (!bytes.Equal(found, contact) || !lockfile.Held(lockPath(dir))) {
			return
		}
	}
}

// handler lists the ports on GET, replaces the plan on PUT and stops on DELETE.
func (s *server) handler(ctx context.Context, token string, stop func()) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(token)) != 1 {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		var plan *Plan
		switch r.Method {
		case http.MethodDelete:
			stop()
			return
		case http.MethodPut:
			if err := json.NewDecoder(r.Body).Decode(&plan); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
		}
		ports, err := s.update(ctx, plan)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(ports)
	}
}
