package main

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

type reason struct{ Code, Meaning, Action string }

// readReasons returns the constants of type fault.Reason, with their comments.
func readReasons(repository fs.FS) ([]reason, error) {
	const file = "internal/fault/fault.go"
	source, err := fs.ReadFile(repository, file)
	if err != nil {
		return nil, err
	}
	var reasons []reason
	constant := regexp.MustCompile(`(?m)((?:^\t// .*\n)*)^\t\w+ +Reason = "(\w+)"`)
	for _, match := range constant.FindAllStringSubmatch(string(source), -1) {
		lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(match[1], "\t// ", "")), "\n")
		if len(lines) != 2 {
			return nil, fmt.Errorf("%s: %s needs two lines of comment: what it means, and what to do", file, match[2])
		}
		reasons = append(reasons, reason{Code: match[2], Meaning: lines[0], Action: lines[1]})
	}
	return reasons, nil
}
