package apiclient_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/drydock/drydock/internal/apiclient"
)

func TestASlowHandshakeGetsItsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := &rest.Config{Host: "https://api.invalid", Dial: func(context.Context, string, string) (net.Conn, error) {
			client, silent := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, silent) }()
			return client, nil
		}}
		config.Insecure = true
		apiclient.Direct(config, time.Minute)
		transport, err := rest.TransportFor(config)
		if err != nil {
			t.Fatal(err)
		}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host, nil)
		began := time.Now()
		if _, err := transport.RoundTrip(request); err == nil || time.Since(began) != time.Minute { //nolint:bodyclose // There is none.
			t.Errorf("%v after %s", err, time.Since(began))
		}
	})
}
