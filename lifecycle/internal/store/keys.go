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

// KnownHosts is the path of the nodes' public keys, for OpenSSH.
func (c Cluster) KnownHosts() string { return filepath.Join(c.Dir, "known_hosts") }

func (c Cluster) hostKey(node string) string { return filepath.Join(c.Dir, "host-keys", node) }

// EnsureKeys makes a node's keys unless they exist, and mends a copy that is damaged. The caller holds the lock.
func (c Cluster) EnsureKeys(node string) error {
	for _, path := range []string{c.ClientKey(), c.hostKey(node)} {
		found, err := readKey(path)
		if errors.Is(err, fs.ErrNotExist) {
			found.pem, err = sshclient.NewKey()
		}
		if err != nil {
			return err
		}
		if err := writeTwice(path, found.pem); err != nil {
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

// ForgetKeys makes sure that a later node of this name is another machine.
func (c Cluster) ForgetKeys(node string) error {
	return errors.Join(os.RemoveAll(c.hostKey(node)+spareSuffix), os.RemoveAll(c.hostKey(node)))
}

type key struct {
	signer ssh.Signer
	pem    []byte
}

func readKey(path string) (key, error) {
	found, err := readEither(path, func(content []byte) (key, error) {
		signer, err := ssh.ParsePrivateKey(content)
		return key{signer, content}, err
	})
	if err != nil {
		return key{}, fault.New(fault.StateUnreadable, "cannot use the key %s: %w", path, err).
			Advise("Remove the file, then run 'drydock stop' and 'drydock start' to issue a new one.")
	}
	return found, nil
}
