package ssh

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/drydock/drydock/internal/fault"
)

// loadKey returns the only key that is offered to the server. If the file has a passphrase, the user's SSH
// agent signs with the key until release is called.
func loadKey(ctx context.Context, path string) (key ssh.Signer, release func(), err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		key, err = ssh.ParsePrivateKey(content)
	}
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok && locked.PublicKey != nil {
		return fromAgent(ctx, path, locked.PublicKey)
	} else if err != nil {
		return nil, nil, fault.New(fault.BadInput, "cannot use the key %s: %w", path, err).Advise("Give --ssh-key the private key's file, not the .pub.")
	}
	return key, func() {}, nil
}

func fromAgent(ctx context.Context, path string, public ssh.PublicKey) (ssh.Signer, func(), error) {
	absent := fault.New(fault.BadInput, "the key %s has a passphrase, and no SSH agent holds it", path).Advise("Add it with 'ssh-add'.")
	conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil, nil, absent
	}
	release := func() { _ = conn.Close() }
	defer context.AfterFunc(ctx, release)()
	keys, err := agent.NewClient(conn).Signers()
	for _, key := range keys {
		if bytes.Equal(key.PublicKey().Marshal(), public.Marshal()) {
			return key, release, nil
		}
	}
	release()
	return nil, nil, errors.Join(absent, err)
}
