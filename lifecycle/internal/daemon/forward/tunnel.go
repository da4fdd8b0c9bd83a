package forward

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/drydock/drydock/drivers"
)

// Tunnel forwards a port on a node's loopback interface to an address on the host.
type Tunnel struct {
	Machine  drivers.Machine `json:"machine"`
	NodePort uint16          `json:"nodePort"`
	Target   string          `json:"target"`
}

// reconnectAfter is the delay before a failed tunnel is opened again.
const reconnectAfter = 2 * time.Second

// updateTunnels starts and stops tunnels to match the list. The caller holds s.mu.
func (s *server) updateTunnels(ctx context.Context, wanted []Tunnel) {
	previous := s.tunnels
	s.tunnels = map[Tunnel]context.CancelFunc{}
	for _, tunnel := range wanted {
		if s.tunnels[tunnel] = previous[tunnel]; s.tunnels[tunnel] == nil {
			lifetime, end := context.WithCancel(ctx)
			s.tunnels[tunnel] = end
			go s.keepTunnelOpen(lifetime, tunnel)
		}
		delete(previous, tunnel)
	}
	for _, end := range previous {
		end()
	}
}

func (s *server) keepTunnelOpen(ctx context.Context, tunnel Tunnel) {
	for last := ""; ; {
		if err := s.serveTunnel(ctx, tunnel); err.Error() != last {
			last = err.Error()
			slog.Info("a tunnel is closed", "node", tunnel.Machine.Name, "target", tunnel.Target, "cause", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectAfter):
		}
	}
}

// serveTunnel logs in to the node and proxies connections until the tunnel fails. It always returns an error.
func (s *server) serveTunnel(ctx context.Context, tunnel Tunnel) error {
	conn, err := s.nodes.LogIn(ctx, tunnel.Machine)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	listener, err := conn.Listen(ctx, Address(tunnel.NodePort))
	if err != nil {
		return err
	}
	// With "GatewayPorts yes", sshd binds every address, which would expose the target to the node's network.
	bound, err := drivers.Shell{Conn: conn, Name: tunnel.Machine.Name}.Run(ctx, "ss", "-Hltn", fmt.Sprintf("sport = :%d and not src 127.0.0.1", tunnel.NodePort))
	if err != nil || bound != "" {
		return errors.Join(fmt.Errorf("the port may be open beyond the loopback: %s", bound), err)
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		go proxy(ctx, client, func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", tunnel.Target)
		})
	}
}
