package reports

import (
	"regexp"
	"strings"
)

// Redact removes private keys and tokens from text that is about to be kept.
func Redact(text string) string {
	secrets := regexp.MustCompile(
		// PEM, also when the output was cut before its end.
		`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)` +
			// The same in base64, as in a kubeconfig or a Secret: plain, RSA, EC and OpenSSH.
			`|LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS)[A-Za-z0-9+/=]*` +
			// A JSON Web Token.
			`|eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+`)
	return secrets.ReplaceAllString(text, "[redacted]")
}

// Plain drops colours and control characters, so that a log cannot steer a terminal.
func Plain(text string) string {
	return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]`).ReplaceAllString(strings.ToValidUTF8(text, "\uFFFD"), "")
}
