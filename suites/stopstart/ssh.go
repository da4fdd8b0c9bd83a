package stopstart

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

type login struct{ HostKey, HostName string }

func sshKeys(f *framework.Framework) {
	It("stopstart/ssh: After each restart the same client key logs in to each node, and each presents the same host key. No other key logs in.",
		f.Promise(promise.Core(), promise.Needs(tool.Restart, tool.SSH, tool.MultiNode), promise.Length(2)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{Nodes: 2})

			// The keys are read only once, so that a tool that replaces a key on disk is caught.
			keys := map[string]ssh.Signer{}
			for _, node := range f.Status(ctx).Nodes {
				pem, err := os.ReadFile(node.SSHKey)
				framework.Must(err)
				keys[node.Name], err = ssh.ParsePrivateKey(pem)
				framework.Must(err)
			}
			logins := func() map[string]login {
				By("logging in to each node with the first client key")
				seen := map[string]login{}
				for _, node := range f.Status(ctx).Nodes {
					result, err := logIn(ctx, f, node, keys[node.Name])
					if err != nil {
						Fail(fmt.Sprintf("cannot log in to %s with the cluster's first SSH key: %v", node.Name, err))
					}
					seen[node.Name] = result
				}
				return seen
			}

			first := logins()
			Expect(first).To(HaveLen(2))
			for range 2 {
				before := f.Running(ctx)
				f.Stop(ctx)
				f.Start(ctx, tool.StartOptions{})
				framework.Same("the nodes' host keys and names", first, logins())
				f.ExpectRestarted(ctx, before)
			}

			By("logging in with a stranger's key")
			_, key, err := ed25519.GenerateKey(nil)
			framework.Arrange(err)
			stranger, err := ssh.NewSignerFromKey(key)
			framework.Arrange(err)
			for _, node := range f.Status(ctx).Nodes {
				framework.Same("the machine that answers at the SSH address of "+node.Name, f.Exec(ctx, node.Name, "uname -n"), first[node.Name].HostName)
				_, err := logIn(ctx, f, node, stranger)
				Expect(err).To(HaveOccurred(), "%s lets any key in", node.Name)
			}
		})
}

func logIn(ctx context.Context, f *framework.Framework, node tool.Node, key ssh.Signer) (result login, err error) {
	ctx, cancel := context.WithTimeout(ctx, f.Timeouts.Request)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", node.SSHAddress)
	if err != nil {
		return result, err
	}
	context.AfterFunc(ctx, func() { _ = raw.Close() })
	conn, channels, requests, err := ssh.NewClientConn(raw, node.SSHAddress, &ssh.ClientConfig{
		User: node.SSHUser, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: func(_ string, _ net.Addr, hostKey ssh.PublicKey) error {
			result.HostKey = ssh.FingerprintSHA256(hostKey)
			return nil
		},
	})
	if err != nil {
		return result, err
	}
	session, err := ssh.NewClient(conn, channels, requests).NewSession()
	if err != nil {
		return result, err
	}
	name, err := session.Output("uname -n")
	result.HostName = strings.TrimSpace(string(name))
	return result, err
}
