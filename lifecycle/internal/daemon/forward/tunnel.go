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

// Tunnel leads from a port on a node's loopback to an address on the host.
type Tunnel struct {
	Machine  drivers.Machine `json:"machine"`
	NodePort uint16          `json:"nodePort"`
	Target   string          `json:"target"`
}

// reconnectAfter is the pause before logging in again to a node that is gone.
const reconnectAfter = 2 * time.Second

// updateTunnels starts and ends tunnels to match the list. The caller holds the lock.
func (s *server) updateTunnels(ctx context.Context, wanted []Tunnel) {
	former := s.tunnels
	s.tunnels = map[Tunnel]context.CancelFunc{}
	for _, tunnel := range wanted {
		if s.tunnels[tunnel] = former[tunnel]; s.tunnels[tunnel] == nil {
			lifetime, end := context.WithCancel(ctx)
			s.tunnels[tunnel] = end
			go s.keep(lifetime, tunnel)
		}
		delete(former, tunnel)
	}
	for _, end := range former {
		end()
	}
}

func (s *server) keep(ctx context.Context, tunnel Tunnel) {
	for last := ""; ; {
		if err := s.open(ctx, tunnel); err.Error() != last {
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

// open carries connections, and returns why it no longer does.
func (s *server) open(ctx context.Context, tunnel Tunnel) error {
	link, err := s.nodes.LogIn(ctx, tunnel.Machine)
	if err != nil {
		return err
	}
	defer link.Close()
	defer context.AfterFunc(ctx, link.Close)()
	listener, err := link.Listen(ctx, Address(tunnel.NodePort))
	if err != nil {
		return err
	}
	// With GatewayPorts, sshd would open the host's proxy to the whole network.
	bound, err := drivers.Shell{Conn: link, Name: tunnel.Machine.Name}.Run(ctx, "ss", "-Hltn", fmt.Sprintf("sport = :%d and not src 127.0.0.1", tunnel.NodePort))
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
