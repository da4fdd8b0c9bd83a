// Package listeners names whoever holds a port.
package listeners

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Script prints a line for each TCP port that is listened on.
const Script = `ss -Hltnp | awk '{print $4, $6}'`

// Among returns a sentence for each of the ports that the script's lines show as taken.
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
			taken = append(taken, fmt.Sprintf("port %d is held by %s", port, cmp.Or(name, "another program")))
		}
	}
	return taken
}
