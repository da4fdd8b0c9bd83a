// Package virtualbox is the VirtualBox backend of package vm, for versions 6.1 to 7.2.
package virtualbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/drydock/drydock/drivers/internal/vm"
	"github.com/drydock/drydock/internal/fault"
)

// Backend runs guests through VBoxManage.
type Backend struct {
	// Run, if set, is called instead of the installed VBoxManage binary.
	Run Runner
}

var (
	_ vm.Backend     = Backend{}
	_ vm.PowerButton = Backend{}
	_ vm.Registry    = Backend{}
)

// Speed implements vm.Backend.
func (Backend) Speed() (slowdown int, caveat string) { return vm.HardwareSlowdown, "" }

// DiskFile implements vm.Backend.
func (Backend) DiskFile() string { return "disk.vdi" }

// MakeDisk implements vm.Backend. Each conversion gives the disk a UUID of its own.
func (b Backend) MakeDisk(ctx context.Context, image, dest string) error {
	if err := b.run(ctx, "convertfromraw", image, dest, "--format", "VDI"); err != nil {
		return err
	}
	return os.Chmod(dest, 0o600)
}

// Power implements vm.Backend.
func (b Backend) Power(ctx context.Context, guest vm.Guest) (power vm.Power, err error) {
	err = b.withLock(ctx, guest, func(s session) error {
		settings, err := s.inspect(ctx)
		power = settings.power()
		return err
	})
	return power, err
}

// PowerOn implements vm.Backend.
func (b Backend) PowerOn(ctx context.Context, guest vm.Guest, hardware vm.Hardware) error {
	return b.withLock(ctx, guest, func(s session) error {
		settings, err := s.inspectOwned(ctx)
		if err == nil && (settings == nil || settings.inaccessible()) {
			if err = s.register(ctx, settings); err == nil {
				settings, err = s.inspectOwned(ctx)
			}
		}
		if err != nil {
			return err
		}
		if err := s.configure(ctx, settings, hardware); err != nil {
			return err
		}
		return s.start(ctx)
	})
}

func (s session) start(ctx context.Context) error {
	out, err := s.output(ctx, "startvm", s.uuid, "--type", "headless")
	// VBoxManage can exit with 1 after a successful start. It never translates this message.
	if err != nil && !strings.Contains(out, "has been successfully started") {
		return explainStart(err, filepath.Join(s.guest.Dir, "Logs", "VBox.log"))
	}
	return nil
}

// Resume implements vm.Backend.
func (b Backend) Resume(ctx context.Context, guest vm.Guest, from vm.Power) error {
	if from == vm.On {
		return nil
	}
	return b.withLock(ctx, guest, func(s session) error {
		settings, err := s.inspectOwned(ctx)
		switch {
		case err != nil:
			return err
		case settings.saved():
			if err := s.start(ctx); err != nil {
				return fault.New(fault.Hypervisor, "%w", err).
					Advise("If its saved memory cannot be restored, 'VBoxManage discardstate %s' drops that and keeps the disk.", s.uuid)
			}
		case settings["VMState"] == "paused":
			return s.run(ctx, "controlvm", s.uuid, "resume")
		}
		return nil
	})
}

// PressPower implements vm.PowerButton.
func (b Backend) PressPower(ctx context.Context, guest vm.Guest) error {
	return b.withLock(ctx, guest, func(s session) error {
		_, err := s.inspectOwned(ctx)
		if err == nil {
			_, err = s.runOnce(ctx, "controlvm", s.uuid, "acpipowerbutton")
		}
		return err
	})
}

// PowerOff implements vm.Backend.
func (b Backend) PowerOff(ctx context.Context, guest vm.Guest) error {
	return b.withLock(ctx, guest, func(s session) error {
		settings, err := s.inspectOwned(ctx)
		if err != nil || settings == nil || settings.inaccessible() {
			return err
		}
		if err := s.forceOff(ctx, settings); err != nil {
			return err
		}
		// The VM's process keeps its files and its lock for a moment after power-off. This call changes
		// nothing, but is retried until the lock is free.
		return s.run(ctx, "modifyvm", s.uuid, "--rtcuseutc", "on")
	})
}

func (s session) forceOff(ctx context.Context, settings info) error {
	if settings.power() == vm.Off {
		return nil
	}
	if settings.saved() {
		return s.run(ctx, "discardstate", s.uuid)
	}
	// The call fails if the VM has just gone off by itself, so the state afterwards decides the result.
	failure := s.run(ctx, "controlvm", s.uuid, "poweroff")
	settings, err := s.inspect(ctx)
	if err != nil || settings.power() == vm.Off {
		return err
	}
	return errors.Join(errors.New(s.guest.Name+" is still "+settings["VMState"]), failure)
}

// Unregister implements vm.Registry.
func (b Backend) Unregister(ctx context.Context, guest vm.Guest) error {
	return b.withLock(ctx, guest, func(s session) error {
		settings, err := s.inspectOwned(ctx)
		if err == nil && settings != nil {
			err = s.unregister(ctx, settings)
		}
		if err != nil {
			return err
		}
		// Unregistering moves the seed CD to the global media registry, and also the disk if it was interrupted.
		for kind, name := range map[string]string{"dvd": vm.SeedFile, "disk": s.DiskFile()} {
			if _, err := os.Stat(guest.Path(name)); err == nil {
				// Other errors are ignored, because a medium that VirtualBox cannot open is not in its
				// registry either.
				if err := s.run(ctx, "closemedium", kind, guest.Path(name)); failedWith(err, "VBOX_E_OBJECT_IN_USE") {
					return err
				}
			}
		}
		return nil
	})
}

func (s session) unregister(ctx context.Context, settings info) error {
	if settings.inaccessible() {
		return s.run(ctx, "unregistervm", s.uuid)
	}
	// unregistervm --delete deletes every attached disk, so those outside the VM's directory are detached first.
	for key, path := range settings {
		slot := regexp.MustCompile(`^(.+)-(\d+)-(\d+)$`).FindStringSubmatch(key)
		if slot == nil || !filepath.IsAbs(path) || strings.HasPrefix(path, filepath.Dir(settings["CfgFile"])+string(filepath.Separator)) {
			continue
		}
		if err := s.run(ctx, "storageattach", s.uuid, "--storagectl", slot[1], "--port", slot[2], "--device", slot[3], "--medium", "none"); err != nil {
			return err
		}
	}
	return s.run(ctx, "unregistervm", s.uuid, "--delete")
}
