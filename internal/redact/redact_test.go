package redact_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/drydock/drydock/internal/redact"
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

func TestTokensAreRemovedInEverySpelling(t *testing.T) {
	const bootstrap, opaque = "abcdef.0123456789abcdef", "s3cr3t-Value_9"
	for secret, forms := range map[string][]string{
		bootstrap: {"@", "kubeadm join 10.0.0.1:6443 --token @ \\", "Using token: @\n", "with @.", `"a\n@\n"`, "@ @ @", "(@)"},
		opaque: {
			"Authorization: Bearer @", "> authorization: bearer @\r\n", `-H "Authorization: Basic @"`, `{"Authorization":["Bearer @"]}`,
			"map[Authorization:[Bearer @]]", "Proxy-Authorization: Basic @", "token: @", `{"token":"@"}`, `{\"access_token\": \"@\"}`, "--token=@",
			"--token @", "--certificate-key @", "token-secret: @", "GITHUB_TOKEN=@ make", "/login?token=@&next=1", "password: '@'", `BearerToken:"@"`,
			"- name: DB_PASSWORD\n  value: @", `{"name":"API_KEY","value":"@"}`,
		},
	} {
		for _, form := range forms {
			text, want := strings.ReplaceAll(form, "@", secret), strings.ReplaceAll(form, "@", redact.Mark)
			if got := redact.Text(text); got != want || redact.Text(got) != got {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"automountServiceAccountToken: false", "--token-auth-file=/etc/tokens.csv", "--enable-bootstrap-token-auth=true", "--authorization-mode=Node,RBAC",
		"events.eventsourcedlogs.example", "kubeadm init phase bootstrap-token --config=/etc/kubeadm.yaml", "invalid bearer token", "serviceAccountToken:\n  path: token",
	} {
		if got := redact.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
