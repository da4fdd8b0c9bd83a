// Package node joins a node's identity and its connection in one value, so
// that one node's files cannot be written through another's connection.
package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/shell"
)

// Identity holds what distinguishes a node from the others.
type Identity struct {
	Name string
	// Address has the prefix length of the nodes' network.
	Address      netip.Prefix
	ControlPlane bool
	// KeepsHostname is true if the machine keeps its own host name, which is not the node's name.
	KeepsHostname bool
	nodeimage.Layout
	// Slowdown multiplies every time limit.
	Slowdown int
	// SharesKernel is true if the node sees all of the host's CPUs and memory, whatever its own size.
	SharesKernel bool
	// Emulated is true of a node whose CPU is emulated, on which the control plane must be started with care.
	Emulated bool
}

// IP returns the node's address as text.
func (i Identity) IP() string { return i.Address.Addr().String() }

// conn wraps the Shell, so that Node.Name is the identity's field and not the Shell's.
type conn struct{ drivers.Shell }

// Node is a running node.
type Node struct {
	Identity
	conn
	// BootID is new at each boot, and tells a fresh status from a stored one.
	BootID string
	// Paused is true if the node was paused when the connection was made.
	Paused bool

	runtime *grpc.ClientConn
	// health keeps its connections: a handshake at every poll takes CPU from what is waited for.
	health *http.Client
	watch  watch
	// importing keeps one import from discarding the unfinished layers of another.
	importing sync.Mutex
}

// New takes over a connection, and checks that it is to the right node.
func New(ctx context.Context, identity Identity, connection drivers.Conn) (*Node, error) {
	n := &Node{Identity: identity, conn: conn{drivers.Shell{Conn: connection, Name: identity.Name}}}
	n.health = &http.Client{Timeout: n.slowed(healthTimeout), Transport: &http.Transport{
		DialContext: n.DialContext,
		// Components sign their own health certificates. SSH vouches for the
		// node, and the request carries no secret.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
	if err := n.identify(ctx); err != nil {
		connection.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) identify(ctx context.Context) error {
	out, err := n.Run(ctx, "sh", "-ec", `cat /proc/sys/kernel/random/boot_id /proc/sys/kernel/hostname; [ ! -e "$0" ] || echo paused`, pausedMarker)
	if err != nil {
		return err
	}
	var name string
	n.BootID, name, _ = strings.Cut(strings.TrimSpace(out), "\n")
	name, n.Paused = strings.CutSuffix(name, "\npaused")
	if name != n.Name && !n.KeepsHostname {
		return fault.New(fault.NodeUnreachable, "%s calls itself %q", n.Name, name).
			Advise("Run 'drydock stop' and 'drydock start': this sets the node's name again.")
	}
	n.runtime, err = n.GRPC("unix", n.RuntimeSocket, insecure.NewCredentials()) // The connection is inside SSH already.
	return err
}

// GRPC returns a client of a server on the node.
func (n *Node) GRPC(network, address string, security credentials.TransportCredentials) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///localhost", grpc.WithTransportCredentials(security),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: n.slowed(healthTimeout),
		}),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return n.DialContext(ctx, network, address) }))
}

func (n *Node) slowed(d time.Duration) time.Duration { return d * time.Duration(n.Slowdown) }

// Close ends the connection.
func (n *Node) Close() {
	_ = n.runtime.Close()
	n.health.CloseIdleConnections()
	n.conn.Close()
}

// Runtime returns a client of the node's CRI.
func (n *Node) Runtime() cri.RuntimeServiceClient { return cri.NewRuntimeServiceClient(n.runtime) }

// Work is Run for a command that changes the node. Such a command goes on if drydock
// is killed, so it holds a lock, for which the next drydock command waits.
func (n *Node) Work(ctx context.Context, args ...string) (string, error) {
	out, err := n.Run(ctx, append([]string{"flock", "--shared", "--close", workLock}, args...)...)
	if failed, ok := errors.AsType[*shell.Error](err); ok {
		failed.Args = args
	}
	return out, err
}

// Idle is nil unless a Work is running.
func (n *Node) Idle(ctx context.Context) error {
	if _, err := n.Run(ctx, "flock", "--nonblock", workLock, "true"); err != nil {
		return fmt.Errorf("it is still running: %w", err)
	}
	return nil
}
