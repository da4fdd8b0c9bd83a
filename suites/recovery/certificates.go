package recovery

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"path"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

func certificates(f *framework.Framework) {
	It("recovery/certificates: Starting a cluster whose certificates have expired renews them and keeps its data.",
		f.Promise(promise.Needs(tool.Restart, tool.Kubeadm)),
		func(ctx context.Context) {
			nodes := f.NodesUpTo(2)
			f.Start(ctx, tool.StartOptions{Nodes: nodes})
			expectKept, names, running := f.Remember(ctx), f.NodeNames(ctx), f.Running(ctx)
			pki := path.Dir(f.CommandLine(ctx, names[0], "kube-apiserver").Last("client-ca-file"))

			By("replacing each certificate with one that expired yesterday")
			var g backdater
			for _, key := range find(ctx, f, names[0], pki, "*ca.key") {
				// The certificate and the key are read as plain PEM, which is the form that the evidence redacts.
				both := []byte(f.Exec(ctx, names[0], shell.Join("cat", strings.TrimSuffix(key, ".key")+".crt", key)))
				ca, err := tls.X509KeyPair(both, both)
				framework.Arrange(err)
				g.cas = append(g.cas, ca)
			}
			for _, node := range names {
				for _, where := range [][2]string{{pki, "*.crt"}, {"/etc/kubernetes", "*.conf"}, {"/var/lib/kubelet/pki", "kubelet-client-current.pem"}} {
					for _, file := range find(ctx, f, node, where[0], where[1]) {
						g.expireIn(ctx, f, node, file)
					}
				}
			}
			// There must be at least those of the API server, its clients, etcd and a kubelet.
			if g.expired < 8 {
				framework.Arrange(errors.New("the cluster's certificates are not where kubeadm puts them"))
			}

			f.Stop(ctx)
			f.Start(ctx, tool.StartOptions{})
			expectKept()
			f.ExpectRestarted(ctx, running)
			Expect(f.Config.Insecure).To(BeFalse(), "the kubeconfig skips the check of the certificate")
			f.ExpectUsable(ctx, nodes)
		})
}

func find(ctx context.Context, f *framework.Framework, node, dir, pattern string) []string {
	return strings.Fields(f.Exec(ctx, node, shell.Join("find", dir, "-name", pattern)+" 2>/dev/null || true"))
}

// backdater signs certificates again with dates in the past. Moving the clock
// instead is impossible where a node shares the host's.
type backdater struct {
	cas     []tls.Certificate
	expired int
}

// expireIn edits the file on the node, so that the keys in it are not sent back.
func (g *backdater) expireIn(ctx context.Context, f *framework.Framework, node, file string) {
	const field = "client-certificate-data: "
	content := f.Exec(ctx, node, shell.Join("cat", file))
	if embedded := regexp.MustCompile(field + `(\S+)`).FindStringSubmatch(content); embedded != nil {
		plain, err := base64.StdEncoding.DecodeString(embedded[1])
		framework.Arrange(err)
		if old := g.expire(plain); old != nil {
			f.Exec(ctx, node, shell.Join("sed", "-i", "s|"+field+".*|"+field+base64.StdEncoding.EncodeToString(old)+"|", file))
		}
	} else if old := g.expire([]byte(content)); old != nil {
		f.Exec(ctx, node, shell.Join("sh", "-ec", `rest=$(sed '/BEGIN CERTIFICATE/,/END CERTIFICATE/d' "$0"); printf '%s%s\n' "$1" "$rest" >"$0"`, file, string(old)))
	}
}

// expire returns an expired copy of the first PEM block, or nil unless that is a leaf certificate issued by one of the CAs.
func (g *backdater) expire(content []byte) []byte {
	block, _ := pem.Decode(content)
	if block == nil {
		return nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil || certificate.IsCA {
		return nil
	}
	for _, ca := range g.cas {
		if certificate.CheckSignatureFrom(ca.Leaf) == nil {
			certificate.NotBefore, certificate.NotAfter = time.Now().AddDate(-1, 0, -1), time.Now().AddDate(0, 0, -1)
			der, err := x509.CreateCertificate(rand.Reader, certificate, ca.Leaf, certificate.PublicKey, ca.PrivateKey.(crypto.Signer))
			framework.Arrange(err)
			g.expired++
			return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
		}
	}
	return nil
}
