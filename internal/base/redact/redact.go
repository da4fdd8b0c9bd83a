// Package redact takes secrets out of text that is about to be kept or shared.
package redact

import "regexp"

// Mark stands where a secret was.
const Mark = "[redacted]"

// Text removes private keys, tokens and the passwords in URLs.
func Text(text string) string {
	secrets := regexp.MustCompile(
		// PEM, also when the output was cut before its end.
		`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)` +
			// The same in base64, as in a kubeconfig or a Secret: plain, RSA, EC and OpenSSH.
			`|LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS)[A-Za-z0-9+/=]*` +
			// A JSON Web Token.
			`|eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+`)
	password := regexp.MustCompile(`(://[^\s/:@]*:)[^\s/]+@`)
	return password.ReplaceAllString(secrets.ReplaceAllString(text, Mark), "${1}"+Mark+"@")
}
