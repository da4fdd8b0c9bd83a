// Package apiclient sets up the clients of a cluster's API.
package apiclient

import (
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// Direct makes the config ignore the user's proxy, print no warnings and apply no client-side rate limit.
// connect replaces client-go's TLS handshake timeout of 10 s, which an overloaded node can exceed.
func Direct(config *rest.Config, connect time.Duration) {
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	// This also keeps the transport out of client-go's shared cache.
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.Wrap(func(outer http.RoundTripper) http.RoundTripper {
		inner := outer
		for {
			switch layer := inner.(type) {
			case utilnet.RoundTripperWrapper:
				inner = layer.WrappedRoundTripper()
				continue
			case *http.Transport:
				layer.TLSHandshakeTimeout = connect
			}
			return outer
		}
	})
}

// IgnoreNotFound returns nil for an object that does not exist, and any other error as it is.
func IgnoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
