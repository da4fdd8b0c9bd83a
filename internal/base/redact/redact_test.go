package redact_test

import (
	"encoding/base64"
	"testing"

	"github.com/drydock/drydock/internal/base/redact"
)

func TestRedact(t *testing.T) {
	const kept = "-----BEGIN CERTIFICATE-----\npublic\n-----END CERTIFICATE-----"
	for _, kind := range []string{"", "RSA ", "EC ", "OPENSSH "} {
		begin := "-----BEGIN " + kind + "PRIVATE KEY-----\nsecret\n"
		key := begin + "-----END " + kind + "PRIVATE KEY-----"
		for text, want := range map[string]string{
			"a " + key + " " + kept: "a [redacted] " + kept,
			"a " + begin:            "a [redacted]",
			"key-data: " + base64.StdEncoding.EncodeToString([]byte(key)) + "\nb": "key-data: [redacted]\nb",
			"via http://me:p@ss@proxy:3128/a and ssh://me@host":                   "via http://me:[redacted]@proxy:3128/a and ssh://me@host",
			"Bearer eyJhbGc.eyJzdWI.c2ln b":                                       "Bearer [redacted] b",
		} {
			if got := redact.Text(text); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
