package vmware

import (
	"bytes"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drydock/drydock/drivers/internal/vm"
)

func leaseFiles() []string {
	switch runtime.GOOS {
	case "darwin":
		return []string{"/var/db/vmware/vmnet-dhcpd-vmnet8.leases", "/var/db/dhcpd_leases"}
	case "windows":
		return []string{filepath.Join(os.Getenv("ProgramData"), "VMware", "vmnetdhcp.leases")}
	}
	const dir = "/etc/vmware/vmnet8/"
	return []string{dir + "dhcpd/dhcpd.leases", dir + "dhcpd/dhcp.leases", dir + "dhcp/dhcpd.leases", dir + "dhcp/dhcp.leases"}
}

// Leases implements vm.LeaseReader.
func (Backend) Leases(h vm.Hardware) ([]netip.Addr, error) {
	var text strings.Builder
	var failures []error
	for _, file := range leaseFiles() {
		content, err := os.ReadFile(file)
		if !errors.Is(err, fs.ErrNotExist) {
			text.Write(content)
			failures = append(failures, err)
		}
	}
	return leasesOf(text.String(), h.Uplink, time.Now()), errors.Join(failures...)
}

type lease struct {
	address netip.Addr
	mac     net.HardwareAddr
	ends    time.Time
}

// leasesOf returns the addresses of the MAC's unexpired leases, with the latest expiry first.
func leasesOf(text string, mac net.HardwareAddr, now time.Time) []netip.Addr {
	leases := slices.DeleteFunc(parseLeases(text), func(l lease) bool {
		return !l.address.IsValid() || !bytes.Equal(l.mac, mac) || l.ends.Before(now)
	})
	slices.Reverse(leases) // Of two that end together, the later in the file is the newer.
	slices.SortStableFunc(leases, func(a, b lease) int { return b.ends.Compare(a.ends) })
	var addresses []netip.Addr
	for _, l := range leases {
		addresses = append(addresses, l.address)
	}
	return addresses
}

// parseLeases parses both ISC dhcpd's lease format, which VMware writes, and that of macOS.
func parseLeases(text string) []lease {
	var (
		address = regexp.MustCompile(`(?:^lease\s+|ip_address=)([\d.]+)`)
		mac     = regexp.MustCompile(`(?:hardware ethernet\s+|hw_address=1,)([[:xdigit:]:]+)`)
		ends    = regexp.MustCompile(`\bends \d (\S+ [\d:]+)|\blease=0x([[:xdigit:]]+)`)
		leases  []lease
	)
	for _, block := range regexp.MustCompile(`(?:lease\s+[\d.]+\s*)?\{[^{}]*\}`).FindAllString(text, -1) {
		where, who, when := address.FindStringSubmatch(block), mac.FindStringSubmatch(block), ends.FindStringSubmatch(block)
		if where == nil || who == nil || when == nil {
			continue
		}
		// What does not parse stays zero, and matches nothing.
		var l lease
		l.address, _ = netip.ParseAddr(where[1])
		l.ends, _ = time.Parse("2006/01/02 15:04:05", when[1])
		if seconds, err := strconv.ParseInt(when[2], 16, 64); err == nil {
			l.ends = time.Unix(seconds, 0)
		}
		// Apple drops the leading zeros that net.ParseMAC wants.
		for octet := range strings.SplitSeq(who[1], ":") {
			value, _ := strconv.ParseUint(octet, 16, 8)
			l.mac = append(l.mac, byte(value))
		}
		leases = append(leases, l)
	}
	return leases
}
