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

// Pass is a driver's own way in to a machine, for one boot.
type Pass struct {
	// HostKey is the machine's public key, in SSH's wire format.
	HostKey []byte `json:"hostKey"`
	// Key is the driver's private key.
	Key string `json:"key"`
}

// NewPass returns a pass, and the identity with which a machine admits it too.
func NewPass(identity drivers.Identity) (Pass, drivers.Identity, error) {
	key, err := NewKey()
	if err != nil {
		return Pass{}, identity, err
	}
	own, err := ssh.ParsePrivateKey(key)
	if err != nil {
		return Pass{}, identity, err
	}
	host, err := ssh.ParsePrivateKey(identity.HostKey)
	if err != nil {
		return Pass{}, identity, err
	}
	identity.AuthorizedKey = slices.Concat(ssh.MarshalAuthorizedKey(own.PublicKey()), identity.AuthorizedKey)
	return Pass{HostKey: host.PublicKey().Marshal(), Key: string(key)}, identity, nil
}

// Target returns the machine of that name, with the keys filled in.
func (p Pass) Target(name string) (Target, error) {
	key, keyErr := ssh.ParsePrivateKey([]byte(p.Key))
	hostKey, hostErr := ssh.ParsePublicKey(p.HostKey)
	return Target{Name: name, Key: key, HostKey: hostKey}, errors.Join(keyErr, hostErr)
}
