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

// shutdownGrace is long beside the few seconds that the image needs.
const shutdownGrace = 30 * time.Second

func (r bootRecord) hardware(guest Guest) Hardware {
	hardware := Hardware{Sizes: r.Sizes}
	hardware.Uplink, hardware.Private = guest.Cluster.macs(r.Index)
	if r.SSHPort != 0 {
		hardware.SSH = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), r.SSHPort)
	}
	return hardware
}

// powerOn writes a new seed, so nothing on the guest's disk can lock drydock out.
func (d *Driver) powerOn(ctx context.Context, m drivers.Machine, identity drivers.Identity) error {
	guest := guestOf(m)
	pass, identity, err := sshclient.NewPass(identity)
	if err != nil {
		return err
	}
	record := bootRecord{Index: m.Index, Sizes: sizesOf(m), Pass: pass}

	if _, direct := d.backend.(Leaser); !direct {
		// Chosen at every boot, since VirtualBox starts without a word if it is taken.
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
	// VMware would stop to ask about the old log, and the others would overwrite it.
	if err := os.Rename(guest.Path(ConsoleFile), guest.Path(ConsoleFile+".previous")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Until it is known to be on, it claims no sizes: the next start then boots it
	// afresh, and a disk that could not grow can be asked for at its old size.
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

// shutDown asks the guest to power off, and pulls the plug if it does not.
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
			// Asked each time, since a guest that is still booting does not hear it.
			return errors.Join(errors.New("it still runs"), d.askToPowerOff(ctx, guest))
		})
		// Otherwise it has gone off, has had its time, or cannot be asked.
		if ctx.Err() != nil {
			return err
		}
	}
	return d.backend.PowerOff(ctx, guest)
}

func (d *Driver) askToPowerOff(ctx context.Context, guest Guest) error {
	if button, ok := d.backend.(Button); ok {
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
