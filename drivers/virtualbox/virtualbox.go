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
	// Run, if set, is called instead of the installed program.
	Run Runner
}

var (
	_ vm.Backend  = Backend{}
	_ vm.Button   = Backend{}
	_ vm.Registry = Backend{}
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
	err = b.with(ctx, guest, func(s session) error {
		settings, err := s.inspect(ctx)
		power = settings.power()
		return err
	})
	return power, err
}

// PowerOn implements vm.Backend.
func (b Backend) PowerOn(ctx context.Context, guest vm.Guest, hardware vm.Hardware) error {
	return b.with(ctx, guest, func(s session) error {
		settings, err := s.own(ctx)
		if err == nil && (settings == nil || settings.inaccessible()) {
			if err = s.register(ctx, settings); err == nil {
				settings, err = s.own(ctx)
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
	// This sentence is never translated, and may come with exit 1.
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
	return b.with(ctx, guest, func(s session) error {
		settings, err := s.own(ctx)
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

// PressPower implements vm.Button.
func (b Backend) PressPower(ctx context.Context, guest vm.Guest) error {
	return b.with(ctx, guest, func(s session) error {
		_, err := s.own(ctx)
		if err == nil {
			_, err = s.once(ctx, "controlvm", s.uuid, "acpipowerbutton")
		}
		return err
	})
}

// PowerOff implements vm.Backend.
func (b Backend) PowerOff(ctx context.Context, guest vm.Guest) error {
	return b.with(ctx, guest, func(s session) error {
		settings, err := s.own(ctx)
		if err != nil || settings == nil || settings.inaccessible() {
			return err
		}
		if err := s.pullPlug(ctx, settings); err != nil {
			return err
		}
		// Its process keeps its files open for a moment after, and its lock. This changes nothing, and waits for the lock.
		return s.run(ctx, "modifyvm", s.uuid, "--rtcuseutc", "on")
	})
}

func (s session) pullPlug(ctx context.Context, settings info) error {
	if settings.power() == vm.Off {
		return nil
	}
	if settings.saved() {
		return s.run(ctx, "discardstate", s.uuid)
	}
	// The state decides, since it may have gone off by itself meanwhile.
	failure := s.run(ctx, "controlvm", s.uuid, "poweroff")
	settings, err := s.inspect(ctx)
	if err != nil || settings.power() == vm.Off {
		return err
	}
	return errors.Join(errors.New(s.guest.Name+" is still "+settings["VMState"]), failure)
}

// Unregister implements vm.Registry.
func (b Backend) Unregister(ctx context.Context, guest vm.Guest) error {
	return b.with(ctx, guest, func(s session) error {
		settings, err := s.own(ctx)
		if err == nil && settings != nil {
			err = s.unregister(ctx, settings)
		}
		if err != nil {
			return err
		}
		// The seed has moved to the global registry, and so has the disk if the above was interrupted.
		for kind, name := range map[string]string{"dvd": vm.SeedFile, "disk": s.DiskFile()} {
			if _, err := os.Stat(guest.Path(name)); err == nil {
				// One that VirtualBox cannot open is not in its registry either.
				if err := s.run(ctx, "closemedium", kind, guest.Path(name)); says(err, "VBOX_E_OBJECT_IN_USE") {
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
	// --delete takes every attached disk with it, wherever that is.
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
