package qemuvm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/drydock/drydock/internal/fault"
)

// Firmware is the mapping in one of QEMU's firmware descriptors.
type Firmware struct {
	Executable Flash `json:"executable"`
	Variables  Flash `json:"nvram-template"`
}

// Flash is one file of a Firmware.
type Flash struct {
	Filename string `json:"filename"`
	Format   string `json:"format"`
}

func (f Flash) options() string { return "format=" + f.Format + ",file.filename=" + escape(f.Filename) }

// firmwareDirs lists the standard directories, after those of a QEMU that is installed elsewhere.
func firmwareDirs(binary string) []string {
	if target, err := filepath.EvalSymlinks(binary); err == nil {
		binary = target
	}
	bin := filepath.Dir(binary)
	return []string{
		filepath.Join(bin, "..", "share", "qemu", "firmware"), filepath.Join(bin, "share", "firmware"),
		"/etc/qemu/firmware", "/usr/share/qemu/firmware",
	}
}

// findFirmware returns the first UEFI firmware without Secure Boot, because the image's boot loader is not signed.
func findFirmware(dirs []string, arch string) (Firmware, error) {
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // Most of them do not exist.
		for _, entry := range entries {
			if firmware, ok := readDescriptor(filepath.Join(dir, entry.Name()), arch); ok {
				return firmware, nil
			}
		}
	}
	return Firmware{}, fault.New(fault.HostUnsuitable, "QEMU has no EFI firmware for %s without Secure Boot", arch).Advise(InstallAdvice)
}

func readDescriptor(path, arch string) (Firmware, bool) {
	type target struct{ Architecture string }
	var descriptor struct {
		Interfaces []string `json:"interface-types"`
		Mapping    Firmware
		Targets    []target
		Features   []string
	}
	content, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(content, &descriptor) != nil {
		return Firmware{}, false
	}
	for _, flash := range []*Flash{&descriptor.Mapping.Executable, &descriptor.Mapping.Variables} {
		// QEMU's Windows installer keeps the paths of the machine that built it.
		moved := filepath.Join(filepath.Dir(path), "..", filepath.Base(flash.Filename))
		if !isFile(flash.Filename) {
			flash.Filename = moved
		}
		if !isFile(flash.Filename) {
			return Firmware{}, false
		}
	}
	return descriptor.Mapping, slices.Contains(descriptor.Interfaces, "uefi") && slices.Contains(descriptor.Targets, target{arch}) &&
		!slices.Contains(descriptor.Features, "requires-smm") && !slices.Contains(descriptor.Features, "enrolled-keys")
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
