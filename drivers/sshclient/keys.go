package sshclient

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/drivers"
)

// NewKey returns a new private key in OpenSSH's PEM format.
func NewKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// Credentials holds the keys with which a driver itself logs in to a machine. They are replaced at every boot.
type Credentials struct {
	// HostKey is the machine's public key, in SSH's wire format.
	HostKey []byte `json:"hostKey"`
	// Key is the driver's private key.
	Key string `json:"key"`
}

// NewCredentials generates credentials, and returns a copy of the identity that also authorises them.
func NewCredentials(identity drivers.Identity) (Credentials, drivers.Identity, error) {
	key, err := NewKey()
	if err != nil {
		return Credentials{}, identity, err
	}
	own, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return Credentials{}, identity, err
	}
	host, err := ssh.ParsePrivateKey(identity.HostKey)
	if err != nil {
		return Credentials{}, identity, err
	}
	identity.AuthorizedKey = slices.Concat(ssh.MarshalAuthorizedKey(own.PublicKey()), identity.AuthorizedKey)
	return Credentials{HostKey: host.PublicKey().Marshal(), Key: string(key)}, identity, nil
}

// Target returns the machine of that name, with the keys filled in.
func (c Credentials) Target(name string) (Target, error) {
	key, keyErr := ssh.ParsePrivateKey([]byte(c.Key))
	hostKey, hostErr := ssh.ParsePublicKey(c.HostKey)
	return Target{Name: name, Key: key, HostKey: hostKey}, errors.Join(keyErr, hostErr)
}
