// Package listeners finds out which process listens on a TCP port of a node.
package listeners

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Script is a shell command that prints the address and the process of each listening TCP socket.
const Script = `ss -Hltnp | awk '{print $4, $6}'`

// Among takes the lines that Script printed, and returns a message for each of the ports that is in use.
func Among(lines []string, ports ...uint16) []string {
	var taken []string
	for _, port := range ports {
		i := slices.IndexFunc(lines, func(line string) bool {
			address, _, _ := strings.Cut(line, " ")
			return strings.HasSuffix(address, fmt.Sprint(":", port))
		})
		if i >= 0 {
			holder := regexp.MustCompile(`"([^"]*)",pid=(\d+)`)
			name := holder.ReplaceAllString(holder.FindString(lines[i]), "$1 (process $2)")
			taken = append(taken, fmt.Sprintf("port %d is held by %s", port, cmp.Or(name, "another process")))
		}
	}
	return taken
}
