package reports

import (
	"regexp"
	"strings"
)

// Plain removes colour codes and control characters, so that log text cannot control a terminal.
func Plain(text string) string {
	return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]`).ReplaceAllString(strings.ToValidUTF8(text, "\uFFFD"), "")
}
