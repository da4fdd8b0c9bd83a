package vm

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"time"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/wait"
)

// shutdownGrace is how long a clean shutdown may take. The node image normally needs a few seconds.
const shutdownGrace = 30 * time.Second

func (r bootRecord) hardware(guest Guest) Hardware {
	hardware := Hardware{Sizes: r.Sizes}
	hardware.Uplink, hardware.Private = guest.Cluster.macs(r.Index)
	if r.SSHPort != 0 {
		hardware.SSH = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), r.SSHPort)
	}
	return hardware
}

// powerOn boots the guest with a new seed, so that no change on the guest's disk can lock drydock out.
func (d *Driver) powerOn(ctx context.Context, m drivers.Machine, identity drivers.Identity) error {
	guest := guestOf(m)
	credentials, identity, err := sshclient.NewCredentials(identity)
	if err != nil {
		return err
	}
	record := bootRecord{Index: m.Index, Sizes: sizesOf(m), Credentials: credentials}

	if _, direct := d.backend.(LeaseReader); !direct {
		// A free port is chosen at every boot, because VirtualBox reports no error if the forwarded port is taken.
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		record.SSHPort = netip.MustParseAddrPort(listener.Addr().String()).Port()
		if err := listener.Close(); err != nil {
			return err
		}
	}
	hardware := record.hardware(guest)
	// The old log is moved aside. VMware would stop to ask about it, and the other hypervisors would overwrite it.
	if err := os.Rename(guest.Path(ConsoleFile), guest.Path(ConsoleFile+".previous")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// The new sizes are recorded only once the guest is on. After a failure the next start therefore
	// reboots it, and a disk that could not grow can still be requested at its old size.
	last, _ := readBoot(guest)
	pending := record
	pending.Sizes = Sizes{DiskMiB: last.Sizes.DiskMiB}
	if err := writeSeed(guest, guest.Cluster.address(m.Index), identity, hardware); err != nil {
		return err
	}
	if err := pending.write(guest); err != nil {
		return err
	}
	if err := d.backend.PowerOn(ctx, guest, hardware); err != nil {
		return err
	}
	return record.write(guest)
}

// shutDown asks the guest to shut down, and forces it off if it does not.
func (d *Driver) shutDown(ctx context.Context, guest Guest, power Power) error {
	if power == Suspended {
		// Its memory may hold writes that its disk does not.
		if err := d.backend.Resume(ctx, guest, power); err != nil {
			return err
		}
		power = On
	}
	if power == On {
		waiter := wait.Waiter{Timeout: shutdownGrace * time.Duration(d.Traits().Slowdown), Interval: 500 * time.Millisecond}
		err := waiter.For(ctx, "shutdown", func(ctx context.Context) error {
			if power, err := d.backend.Power(ctx, guest); err != nil || power != On {
				return err
			}
			// The request is repeated, because a guest that is still booting ignores it.
			return errors.Join(errors.New("it still runs"), d.askToPowerOff(ctx, guest))
		})
		// Only a cancellation is an error. A guest that timed out or could not be asked is forced off below.
		if ctx.Err() != nil {
			return err
		}
	}
	return d.backend.PowerOff(ctx, guest)
}

func (d *Driver) askToPowerOff(ctx context.Context, guest Guest) error {
	if button, ok := d.backend.(PowerButton); ok {
		return button.PressPower(ctx, guest)
	}
	client, err := d.tunnel(ctx, guest)
	if err != nil {
		return err
	}
	// A guest that loses power does not close its connections.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	defer context.AfterFunc(ctx, client.Close)()
	return client.Attach(ctx, drivers.Session{Line: "kill -s RTMIN+4 1"})
}
