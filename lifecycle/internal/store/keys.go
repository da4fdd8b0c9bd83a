package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/drivers/sshclient"
	"github.com/drydock/drydock/internal/fault"
)

// Keys are the two ends of a login to one node.
type Keys struct {
	Client, Host ssh.Signer
	hostPEM      []byte
}

// Identity is what the driver hands the node at every boot.
func (k Keys) Identity() drivers.Identity {
	id := sha256.Sum256(k.Host.PublicKey().Marshal())
	return drivers.Identity{
		MachineID: hex.EncodeToString(id[:16]), HostKey: k.hostPEM, AuthorizedKey: ssh.MarshalAuthorizedKey(k.Client.PublicKey()),
	}
}

// ClientKey is the path of the key that logs in to every node.
func (c Cluster) ClientKey() string { return filepath.Join(c.Dir, "id_ed25519") }

func (c Cluster) hostKey(node string) string { return filepath.Join(c.Dir, "host-keys", node) }

// EnsureKeys makes a node's keys unless they exist. The caller holds the lock.
func (c Cluster) EnsureKeys(node string) error {
	for _, path := range []string{c.ClientKey(), c.hostKey(node)} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		key, err := sshclient.NewKey()
		if err != nil {
			return err
		}
		if err := writePrivate(path, key); err != nil {
			return err
		}
	}
	return nil
}

// Keys reads a node's keys.
func (c Cluster) Keys(node string) (keys Keys, err error) {
	if keys.Client, _, err = readKey(c.ClientKey()); err == nil {
		keys.Host, keys.hostPEM, err = readKey(c.hostKey(node))
	}
	return keys, err
}

// ForgetKeys makes sure that a later node of this name is another machine.
func (c Cluster) ForgetKeys(node string) error { return os.RemoveAll(c.hostKey(node)) }

func readKey(path string) (ssh.Signer, []byte, error) {
	var key ssh.Signer
	content, err := os.ReadFile(path)
	if err == nil {
		key, err = ssh.ParsePrivateKey(content)
	}
	if err != nil {
		return nil, nil, fault.New(fault.StateUnreadable, "cannot use the key %s: %w", path, err).
			Advise("Remove the file, then run 'drydock stop' and 'drydock start' to issue a new one.")
	}
	return key, content, nil
}
