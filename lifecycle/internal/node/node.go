// Package node joins a node's identity and its connection in one value, so
// that one node's files cannot be written through another's connection.
package node

import (
	"context"
	"crypto/tls"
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
)

// Identity is who a node is.
type Identity struct {
	Name string
	// Address has the prefix length of the nodes' network.
	Address      netip.Prefix
	ControlPlane bool
	// OwnName is true if the machine's host name is not the node's.
	OwnName bool
	nodeimage.Layout
	// Slowdown multiplies every time limit.
	Slowdown int
	// Emulated is true of a virtual machine whose CPU is emulated, on which the control plane must be started with care.
	Emulated bool
}

// IP returns the node's address as text.
func (i Identity) IP() string { return i.Address.Addr().String() }

// conn is a level deeper than a Shell would be, so that a node's Name is its identity's.
type conn struct{ drivers.Shell }

// Node is a running node.
type Node struct {
	Identity
	conn
	// BootID is new at each boot, and tells a fresh status from a stored one.
	BootID string
	// Paused is true if its pods stood still when it was reached.
	Paused bool

	runtime *grpc.ClientConn
	// health keeps its connections: a handshake at every poll takes CPU from what is waited for.
	health *http.Client
	watch  watch
	// importing keeps one import from discarding the unfinished layers of another.
	importing sync.Mutex
}

// New takes over a connection, and checks that it leads to the node meant.
func New(ctx context.Context, identity Identity, connection drivers.Conn) (*Node, error) {
	n := &Node{Identity: identity, conn: conn{drivers.Shell{Conn: connection, Name: identity.Name}}}
	n.health = &http.Client{Timeout: n.slowed(healthTimeout), Transport: &http.Transport{
		DialContext: n.DialContext,
		// Components sign their own health certificates. SSH vouches for the
		// node, and the request carries no secret.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}}
	if err := n.greet(ctx); err != nil {
		connection.Close()
		return nil, err
	}
	return n, nil
}

func (n *Node) greet(ctx context.Context) error {
	out, err := n.Run(ctx, "sh", "-ec", `cat /proc/sys/kernel/random/boot_id /proc/sys/kernel/hostname; [ ! -e "$0" ] || echo paused`, pausedPath)
	if err != nil {
		return err
	}
	var name string
	n.BootID, name, _ = strings.Cut(strings.TrimSpace(out), "\n")
	name, n.Paused = strings.CutSuffix(name, "\npaused")
	if name != n.Name && !n.OwnName {
		return fault.New(fault.NodeUnreachable, "%s calls itself %q", n.Name, name).
			Advise("Run 'drydock stop' and 'drydock start': a node is given its name at every boot.")
	}
	n.runtime, err = n.GRPC("unix", n.RuntimeSocket, insecure.NewCredentials()) // It travels inside SSH.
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
