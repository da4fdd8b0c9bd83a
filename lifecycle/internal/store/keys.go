package store

import (
	"cmp"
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

// Keys are the SSH client key and host key for one node.
type Keys struct {
	Client, Host ssh.Signer
	hostPEM      []byte
}

// Identity returns the machine ID and keys that the driver passes to the node at every boot.
func (k Keys) Identity() drivers.Identity {
	id := sha256.Sum256(k.Host.PublicKey().Marshal())
	return drivers.Identity{
		MachineID: hex.EncodeToString(id[:16]), HostKey: k.hostPEM, AuthorizedKey: ssh.MarshalAuthorizedKey(k.Client.PublicKey()),
	}
}

// ClientKey is the path of the key that logs in to every node.
func (c Cluster) ClientKey() string { return filepath.Join(c.Dir, "id_ed25519") }

// KnownHosts is the path of the OpenSSH known_hosts file with the nodes' host keys.
func (c Cluster) KnownHosts() string { return filepath.Join(c.Dir, "known_hosts") }

func (c Cluster) hostKey(node string) string { return filepath.Join(c.Dir, "host-keys", node) }

// EnsureKeys generates a node's keys unless they exist, and repairs a damaged key file or backup. The caller holds the
// cluster's lock.
func (c Cluster) EnsureKeys(node string) error {
	for _, path := range []string{c.ClientKey(), c.hostKey(node)} {
		found, err := readKey(path)
		if errors.Is(err, fs.ErrNotExist) {
			found.pem, err = sshclient.NewKey()
		}
		if err != nil {
			return err
		}
		if err := writeWithBackup(path, found.pem); err != nil {
			return err
		}
	}
	return nil
}

// Keys reads a node's keys.
func (c Cluster) Keys(node string) (Keys, error) {
	client, clientErr := readKey(c.ClientKey())
	host, hostErr := readKey(c.hostKey(node))
	return Keys{Client: client.signer, Host: host.signer, hostPEM: host.pem}, cmp.Or(clientErr, hostErr)
}

// ForgetKeys deletes a node's host key, so that a later node of the same name gets a new identity.
func (c Cluster) ForgetKeys(node string) error {
	return errors.Join(os.RemoveAll(c.hostKey(node)+backupSuffix), os.RemoveAll(c.hostKey(node)))
}

type key struct {
	signer ssh.Signer
	pem    []byte
}

func readKey(path string) (key, error) {
	found, err := readWithBackup(path, func(content []byte) (key, error) {
		signer, err := ssh.ParsePrivateKey(content)
		return key{signer, content}, err
	})
	if err != nil {
		return key{}, fault.New(fault.StateUnreadable, "cannot use the key %s: %w", path, err).
			Advise("Remove the file, then run 'drydock stop' and 'drydock start' to issue a new one.")
	}
	return found, nil
}
