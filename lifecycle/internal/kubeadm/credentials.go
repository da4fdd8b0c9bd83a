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

// checkPair returns the certificate if it fits its key and will last. If issuer is nil, the signature is not checked.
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

// Trust is the API server's address and CA, which every kubeconfig must match.
type Trust struct {
	server string
	ca     *x509.Certificate
	pem    []byte
}

// checkKubeconfig takes a kubeconfig that kubeadm wrote, whose certificates and key are embedded.
func (t Trust) checkKubeconfig(content []byte, server string) error {
	config, err := clientcmd.RESTConfigFromKubeConfig(content)
	switch {
	case err != nil:
		return err
	case config.Host != server || !bytes.Equal(config.CAData, t.pem):
		return errors.New("it is for another server")
	}
	_, err = checkPair(config.CertData, config.KeyData, t.ca)
	return err
}
