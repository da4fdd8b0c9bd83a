package fakeservices

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/util/cert"

	"github.com/drydock/drydock/fixtures/testhost"
	"github.com/drydock/drydock/internal/shell"
	"github.com/drydock/drydock/suites/internal/framework"
)

// Registry serves one image over TLS.
type Registry struct {
	Address netip.AddrPort
	// Image is the name to pull.
	Image string
	// CA is the certificate to trust, as PEM.
	CA string
}

// NewRegistry serves the image in the archive under a host's name, or under its own address
// if that is "". A download takes about as long as asked. The running nodes are made to trust it.
func NewRegistry(ctx context.Context, f *framework.Framework, host, archive string, download time.Duration) Registry {
	ginkgo.GinkgoHelper()
	r := NewPrivateRegistry(ctx, host, archive, download)
	for _, node := range f.NodeNames(ctx) {
		// Go's crypto/x509, which containerd uses, trusts every file in this directory.
		const path = "/etc/ssl/certs/conformance-registry.pem"
		ginkgo.DeferCleanup(func(ctx context.Context) { f.Exec(ctx, node, "rm "+path) })
		f.Exec(ctx, node, shell.Join("printf", "%s", r.CA)+" >"+path)
	}
	return r
}

// NewPrivateRegistry is like NewRegistry, but does not make the nodes trust its CA.
func NewPrivateRegistry(ctx context.Context, host, archive string, download time.Duration) Registry {
	ginkgo.GinkgoHelper()
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	push(ctx, store, archive)
	if host == "" {
		host = testhost.OutsideAddress
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	framework.Arrange(err)
	pair, err := tls.X509KeyPair(certificate, key)
	framework.Arrange(err)
	info, err := os.Stat(archive)
	framework.Arrange(err)
	address := serve(tls.NewListener(listen(ctx, testhost.OutsideAddress), &tls.Config{Certificates: []tls.Certificate{pair}}),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			store.ServeHTTP(throttled{w, download / time.Duration(info.Size())}, r)
		}))
	return Registry{Address: address, CA: string(certificate), Image: net.JoinHostPort(host, fmt.Sprint(address.Port())) + "/" + repository}
}

const repository = "conformance/image:pulled"

func push(ctx context.Context, store http.Handler, archive string) {
	plain := httptest.NewServer(store)
	defer plain.Close()
	image, err := tarball.ImageFromPath(archive, nil)
	framework.Arrange(err)
	ref, err := name.ParseReference(strings.TrimPrefix(plain.URL, "http://") + "/" + repository)
	framework.Arrange(err)
	framework.Arrange(remote.Write(ref, image, remote.WithContext(ctx), remote.WithTransport(plain.Client().Transport)))
}

// throttled writes at a slow, constant rate.
type throttled struct {
	http.ResponseWriter
	perByte time.Duration
}

func (t throttled) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, 256<<10) {
		time.Sleep(t.perByte * time.Duration(len(chunk)))
		n, err := t.ResponseWriter.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
