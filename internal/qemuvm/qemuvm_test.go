package qemuvm

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func packet(to, from byte, payload string) []byte {
	frame := slices.Concat(bytes.Repeat([]byte{to}, macSize), bytes.Repeat([]byte{from}, macSize), []byte(payload))
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
}

func TestSwitchLearnsAndOutlastsAStalledPort(t *testing.T) {
	const a, b, c, everyone = 2, 4, 6, 0xff
	s, cables := newSwitch(), map[byte]*bufio.ReadWriter{}
	for _, mac := range []byte{a, b, c, 8} { // Nothing reads the last.
		ours, theirs := net.Pipe()
		t.Cleanup(func() { _ = ours.Close() })
		s.attach(fmt.Sprint(mac), theirs)
		cables[mac] = bufio.NewReadWriter(bufio.NewReader(ours), bufio.NewWriter(ours))
	}
	send := func(to, from byte, receivers ...byte) {
		t.Helper()
		sent := packet(to, from, "hello")
		_, _ = cables[from].Write(sent)
		must(t, cables[from].Flush())
		for _, receiver := range receivers {
			if got, err := readPacket(cables[receiver].Reader); err != nil || !bytes.Equal(got, sent) {
				t.Fatalf("%d got %x (%v), want %x", receiver, got, err, sent)
			}
		}
	}
	send(b, a, b, c)
	send(a, b, a)
	// Had c got the last frame too, or b its own, that would come before these.
	for range 2 * queueFrames {
		send(everyone, a, b, c)
	}
}

func FuzzReadPacket(f *testing.F) {
	f.Add(packet(1, 2, "hello"))
	f.Add([]byte{0, 0, 0, 1, 9})
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(t *testing.T, stream []byte) {
		if got, err := readPacket(bufio.NewReader(bytes.NewReader(stream))); err == nil {
			newSwitch().forward("a", got)
			if !bytes.HasPrefix(stream, got) {
				t.Errorf("%x is not how %x begins", got, stream)
			}
		}
	})
}

func TestStatusSkipsEventsUnderALongPath(t *testing.T) {
	machine := VM{Network{Dir: t.TempDir()}, strings.Repeat("long", 40)}
	must(t, os.Mkdir(machine.Dir(), 0o700))
	if status, err := machine.Status(t.Context()); status != "" || err != nil {
		t.Fatalf("with no QEMU: %q (%v)", status, err)
	}
	t.Chdir(machine.Dir())
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", controlSocket)
	must(t, err)
	defer listener.Close()
	go func() {
		conn, _ := listener.Accept()
		defer conn.Close()
		in := bufio.NewScanner(conn)
		for _, answer := range []string{`{"QMP": {}} {"return": {}}`, `{"event": "STOP"} {"return": {"status": "paused"}}`} {
			in.Scan()
			fmt.Fprintln(conn, answer)
		}
	}()
	if status, err := machine.Status(t.Context()); status != "paused" || err != nil {
		t.Errorf("%q (%v)", status, err)
	}
}

func TestFirmwareWithoutSecureBootIsChosen(t *testing.T) {
	share := t.TempDir()
	dir := filepath.Join(share, "firmware")
	must(t, os.Mkdir(dir, 0o700))
	for name, rest := range map[string]string{
		"10-secure": `"x86_64"}], "features": ["requires-smm"]`, "20-arm": `"aarch64"}]`, "30-broken": "", "40-plain": `"x86_64"}]`,
	} {
		must(t, os.WriteFile(filepath.Join(share, name+".fd"), nil, 0o600))
		must(t, os.WriteFile(filepath.Join(dir, name+".json"), fmt.Appendf(nil, `{"interface-types": ["uefi"], "mapping": {
"executable": {"filename": "/built/elsewhere/%[1]s.fd"}, "nvram-template": {"filename": "%[1]s.fd"}}, "targets": [{"architecture": %[2]s}`, name, rest), 0o600))
	}
	if got, err := findFirmware([]string{"missing", dir}, "x86_64"); got.Executable.Filename != filepath.Join(share, "40-plain.fd") {
		t.Errorf("%+v (%v)", got, err)
	}
}

func TestPathsStayWhole(t *testing.T) {
	args := Config{Console: "/a,b", Drives: []Drive{{File: "/c,snapshot=on", Device: SATADisk}}}.arguments(Host{})
	for _, want := range []string{"path=/a,,b ", "file.filename=/c,,snapshot=on "} {
		if !strings.Contains(strings.Join(args, " "), want) {
			t.Errorf("%q lacks %s", args, want)
		}
	}
}
