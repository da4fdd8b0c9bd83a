package kubeadm

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
)

// renewal is how long before its end a certificate is replaced.
const renewal = 30 * 24 * time.Hour

// checkPair returns the certificate if it fits its key and will last. Without an issuer, any will do.
func checkPair(certificate, key []byte, issuer *x509.Certificate) (*x509.Certificate, error) {
	pair, err := tls.X509KeyPair(certificate, key)
	switch {
	case err != nil:
		return nil, err
	case time.Until(pair.Leaf.NotAfter) < renewal:
		return nil, fmt.Errorf("it is valid until %s", pair.Leaf.NotAfter.Format(time.DateOnly))
	case issuer != nil:
		return pair.Leaf, pair.Leaf.CheckSignatureFrom(issuer)
	}
	return pair.Leaf, nil
}

func checkSigningKey(private, public []byte) error {
	_, privateErr := keyutil.ParsePrivateKeyPEM(private)
	_, publicErr := keyutil.ParsePublicKeysPEM(public)
	return errors.Join(privateErr, publicErr)
}

// Trust is what a client of the API server must agree with.
type Trust struct {
	server    string
	authority *x509.Certificate
	pem       []byte
}

// checkKubeconfig takes one that kubeadm wrote, with everything embedded.
func (t Trust) checkKubeconfig(content []byte, server string) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(content)
	switch {
	case err != nil:
		return err
	case config.Host != server || !bytes.Equal(config.CAData, t.pem):
		return errors.New("it leads to another server")
	}
	_, err = checkPair(config.CertData, config.KeyData, t.authority)
	return err
}
