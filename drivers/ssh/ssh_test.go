package ssh

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "a file")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestSettingsGiveTheDestination(t *testing.T) {
	key := write(t, nil)
	settings := "user ops\r\nhostname 10.0.0.5\r\nport 2222\r\nidentityfile /missing\r\nidentityfile " + key + "\r\n"
	login := drivers.Login{Address: "alias", ConfigFile: "/config"}
	for line, want := range map[string][]string{
		"":                         nil,
		"proxycommand nc %h %p %%": {"sh", "-c", "exec nc 10.0.0.5 2222 %"},
		"proxyjump a,me@b:23":      {"ssh", "-F", "/config", "-o", "BatchMode=yes", "-W", "[10.0.0.5]:2222", "-J", "a", "ssh://me@b:23"},
	} {
		if to := fromSettings(settings+line, login); to.user+"@"+to.address() != "ops@10.0.0.5:2222" || to.keyFile != key || !slices.Equal(to.proxy, want) {
			t.Errorf("%q: %+v", line, to)
		}
	}
}

func TestAFailedProxyIsQuoted(t *testing.T) {
	to := destination{proxy: []string{"sh", "-c", "echo no route to the bastion >&2; exit 255"}}
	key, err := sshclient.NewKey()
	must(t, err)
	signer, _, err := loadKey(t.Context(), write(t, bytes.ReplaceAll(key, []byte("\n"), []byte("\r\n"))))
	must(t, err)
	if _, err := sshclient.Connect(t.Context(), sshclient.Target{Key: signer, Dial: to.dial}); err == nil || !strings.Contains(err.Error(), "\nno route to the bastion") {
		t.Error(err)
	}
}

func TestALockedKeyIsTakenFromTheAgent(t *testing.T) {
	keyring := agent.NewKeyring()
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", socket)
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	block, err := ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("passphrase"))
	must(t, err)
	path := write(t, pem.EncodeToMemory(block))

	must(t, keyring.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))}))
	if _, _, err := loadKey(t.Context(), path); err == nil || !strings.Contains(err.Error(), "no SSH agent holds it") {
		t.Fatal(err)
	}
	must(t, keyring.Add(agent.AddedKey{PrivateKey: private}))
	key, release, err := loadKey(t.Context(), path)
	must(t, err)
	defer release()
	if !bytes.HasSuffix(key.PublicKey().Marshal(), private[ed25519.SeedSize:]) {
		t.Error("the agent's other key was taken")
	}
}
