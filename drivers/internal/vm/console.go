package vm

import (
	"context"
	"io"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/drydock/drydock/drivers"
)

// consoleBytes is more than a whole boot prints.
const consoleBytes = 256 << 10

// Console implements drivers.Console.
func (d *Driver) Console(_ context.Context, m drivers.Machine) (string, error) {
	return readConsole(guestOf(m))
}

func readConsole(guest Guest) (string, error) {
	file, err := os.Open(guest.Path(ConsoleFile))
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, _ = file.Seek(-consoleBytes, io.SeekEnd) // A shorter file is read from its start.
	raw, err := io.ReadAll(file)
	// The firmware and systemd draw with escape sequences, which must not reach the user's terminal.
	escapes := regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]P][^\a\x1b\n]*(\a|\x1b\\)|[ -~])|[\x00-\x08\x0b-\x1f\x7f-\x9f]`)
	return escapes.ReplaceAllString(strings.ToValidUTF8(string(raw), ""), ""), err
}

// consoleAddresses returns the uplink's addresses as the guest printed them, the latest first.
func consoleAddresses(guest Guest) []netip.Addr {
	text, _ := readConsole(guest) // Not every hypervisor's serial port is known to work.
	var addresses []netip.Addr
	for _, match := range regexp.MustCompile(`drydock: the uplink has the address (\S+)\n`).FindAllStringSubmatch(text, -1) {
		if address, err := netip.ParseAddr(match[1]); err == nil {
			addresses = append([]netip.Addr{address}, addresses...)
		}
	}
	return addresses
}
