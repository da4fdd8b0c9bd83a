package vmware

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drydock/drydock/drivers/internal/vm"
)

const iscLeases = `# All times in this file are in UTC.
lease 192.168.5.130 {
	starts 5 2030/01/04 10:00:00;
	ends 5 2030/01/04 10:30:00;
	hardware ethernet 00:50:56:0A:00:01;
}
lease 192.168.5.129 {
	starts 5 2030/01/04 09:00:00;
	ends 5 2030/01/04 09:30:00;
	hardware ethernet 00:50:56:0a:00:01;
}
lease 192.168.5.131 {
	ends 5 2030/01/04 10:40:00;
	hardware ethernet 00:50:56:0a:00:02;
	client-hostname "other";
}
lease 192.168.5.132 {
	ends 5 2030/01/04 10:35:00;
	hardware ethernet 00:50:56:0a:00:01;
}
`

func appleLeases(now time.Time) string {
	return fmt.Sprintf("{\n\tname=dev\n\tip_address=192.168.64.7\n\thw_address=1,0:50:56:a:0:1\n\tidentifier=1,0:50:56:a:0:1\n\tlease=0x%x\n}\n"+
		"{\n\tip_address=192.168.64.8\n\thw_address=ff,0:50:56:a:0:1\n\tlease=0x%[1]x\n}\n", now.Add(time.Hour).Unix())
}

func uplink() net.HardwareAddr { return net.HardwareAddr{0, 0x50, 0x56, 0x0a, 0, 1} }

func TestLeases(t *testing.T) {
	now := time.Date(2030, 1, 4, 10, 10, 0, 0, time.UTC)
	for text, want := range map[string]string{
		iscLeases: "[192.168.5.132 192.168.5.130]", strings.ReplaceAll(iscLeases, "\n", "\r\n"): "[192.168.5.132 192.168.5.130]",
		iscLeases[:len(iscLeases)-10]: "[192.168.5.130]", appleLeases(now): "[192.168.64.7]",
		iscLeases + appleLeases(now): "[192.168.64.7 192.168.5.132 192.168.5.130]",
	} {
		if got := fmt.Sprint(leasesOf(text, uplink(), now)); got != want {
			t.Errorf("%s, want %s, from:\n%s", got, want, text)
		}
	}
}

func FuzzLeases(f *testing.F) {
	f.Add(iscLeases)
	f.Add(appleLeases(time.Unix(0, 0)))
	f.Fuzz(func(t *testing.T, text string) {
		for _, address := range leasesOf(text, uplink(), time.Unix(0, 0)) {
			if !address.Is4() || !strings.Contains(text, address.String()) {
				t.Errorf("%s is made up", address)
			}
		}
	})
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestListedUnderAnotherPath(t *testing.T) {
	dir := t.TempDir()
	ours, theirs := filepath.Join(dir, "a b", vmxFile), filepath.Join(dir, "other", vmxFile)
	write(t, ours, "")
	write(t, theirs, "")
	if err := os.Symlink(filepath.Dir(ours), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]bool{filepath.Join(dir, "link", vmxFile): true, theirs: false} {
		if got, err := listed("a log line\r\nTotal running VMs: 1\r\n"+path+"\r\n", ours); got != want || err != nil {
			t.Errorf("%s: %t (%v)", path, got, err)
		}
	}
	if _, err := listed("", ours); err == nil {
		t.Error("no output is taken for an empty list")
	}
}

func TestOnlyADeadOwnersLockIsRemoved(t *testing.T) {
	ended := exec.CommandContext(t.Context(), os.Args[0], "-test.list=^$")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	for content, free := range map[string]bool{
		fmt.Sprintf("uuid=1 %d-77(vmware-vmx) 1 X", ended.Process.Pid): true, fmt.Sprintf("uuid=1 %d-77(vmware-vmx) 1 X", os.Getpid()): false, "?": false,
	} {
		guest := vm.Guest{Dir: t.TempDir()}
		write(t, guest.Path("disk.vmdk.lck/M00001.lck"), content)
		if err := clearLocks(guest); (err == nil) != free || (files(guest, "*.lck") == nil) != free {
			t.Errorf("%q: %v, and %v is left", content, err, files(guest, "*.lck"))
		}
	}
}
