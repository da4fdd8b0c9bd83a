package reports

import (
	"regexp"
	"strings"
)

// Plain drops colours and control characters, so that a log cannot steer a terminal.
func Plain(text string) string {
	return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]`).ReplaceAllString(strings.ToValidUTF8(text, "\uFFFD"), "")
}
