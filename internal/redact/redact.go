// Package redact takes secrets out of text that is about to be kept or shared.
package redact

import "regexp"

// Mark is the text that replaces a secret.
const Mark = "[redacted]"

// Text removes private keys, tokens and passwords.
func Text(text string) string {
	recognisable := regexp.MustCompile(
		// PEM, also when the output was cut before its end.
		`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)` +
			// The same in base64, as in a kubeconfig or a Secret: plain, RSA, EC and OpenSSH.
			`|LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFU|BFQyBQUklWQVRF|BPUEVOU1NIIFBS)[A-Za-z0-9+/=]*` +
			// A JSON Web Token, plain and in base64.
			`|eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+|ZXlKaGJHY2lP[A-Za-z0-9+/=]+`)
	text = recognisable.ReplaceAllString(text, Mark)

	const (
		// separator stands between a name and its value in YAML, JSON (also inside a JSON string), Go's %v, a flag or a variable.
		separator = `\\?["']?[ \t]*[:=][ \t]*(?:\[?\\?["'])?`
		value     = `[^\s"'\\,&\[\]{}]`
		name      = `(?:token|token[-_]secret|passw(?:or)?d|(?:client|api)[-_]?secret|(?:api|access|secret|private|certificate)[-_]?key|key-data)`
	)
	// Each pattern's two groups are the text before and after the secret.
	for _, pattern := range []string{
		`(://[^\s/:@]*:)[^\s/]+(@)`,
		// A bootstrap token. The bounds keep out host names such as "events.eventsourcedlogs.example".
		`((?:^|[^\w.-]|\\[nt]))[a-z0-9]{6}\.[a-z0-9]{16}((?:[^\w.-]|\.\s|\.?$))`,
		`(?i)(authorization` + separator + `\[?(?:bearer|basic|token|negotiate) +)` + value + `+()`,
		`(\bBearer +)` + value + `{8,}()`,
		// Shorter values are such as "true", "false" and "null".
		`(?i)(` + name + separator + `)` + value + `{6,}()`,
		`(?i)(--[\w-]*` + name + ` +["']?)[^\s"'\[-]` + value + `{5,}()`,
		// A container's variable, in YAML or JSON.
		`(?i)(name"?: *"?\w*(?:secret|` + name + `)"?,?\s*"?value"?: *["']?)` + value + `+()`,
		`("auth": *")[A-Za-z0-9+/=]+()`,
	} {
		secret := regexp.MustCompile(pattern)
		// Each pattern is applied twice, because one match can consume the character that the next must begin with.
		for range 2 {
			text = secret.ReplaceAllString(text, "${1}"+Mark+"${2}")
		}
	}
	return text
}
