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
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/atomicfile"
	"github.com/drydock/drydock/internal/lockfile"
)

// Route leads from a loopback port to a node's port.
type Route struct {
	Machine  drivers.Machine `json:"machine"`
	NodePort uint16          `json:"nodePort"`
	// HostPort is used if it is free; otherwise the system picks one.
	HostPort uint16 `json:"hostPort"`
}

// Ports holds the loopback port of each route, by name.
type Ports map[string]uint16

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

// Address returns HOST:PORT for a forwarded port.
func Address(port uint16) string {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port).String()
}

type server struct {
	nodes     Nodes
	mu        sync.Mutex
	listeners map[string]net.Listener
	tunnels   map[Tunnel]context.CancelFunc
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

	s := &server{nodes: nodes, listeners: map[string]net.Listener{}}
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

// update opens and closes listeners to match the plan, unless that is nil. A
// name always leads to the same place, so routes that stay are not disturbed.
func (s *server) update(ctx context.Context, plan *Plan) (Ports, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var routes map[string]Route
	if plan != nil {
		routes = plan.Routes
		s.updateTunnels(ctx, plan.Tunnels)
	}
	for name, listener := range s.listeners {
		if _, wanted := routes[name]; !wanted && plan != nil {
			_ = listener.Close()
			delete(s.listeners, name)
		}
	}
	// Former ports first, or a route with none might be given another's.
	for _, anyPort := range []bool{false, true} {
		for name, route := range routes {
			if anyPort {
				route.HostPort = 0
			}
			if s.listeners[name] != nil || (!anyPort && route.HostPort == 0) {
				continue
			}
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", Address(route.HostPort))
			if err == nil {
				s.listeners[name] = listener
				go s.accept(ctx, listener, route)
			} else if anyPort {
				return nil, err
			}
		}
	}
	ports := Ports{}
	for name, listener := range s.listeners {
		ports[name] = netip.MustParseAddrPort(listener.Addr().String()).Port()
	}
	return ports, nil
}

func (s *server) accept(ctx context.Context, listener net.Listener, route Route) {
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(100 * time.Millisecond) // Out of descriptors, until a connection ends.
		default:
			go carry(ctx, client, func(ctx context.Context) (net.Conn, error) { return s.nodes.Dial(ctx, route.Machine, route.NodePort) })
		}
	}
}
