package bench

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// These limit the size of a benchmark.
const (
	MaxEntries = 8
	MaxRounds  = 100
	maxNodes   = 32
)

// Entry is a tool to time, written TOOL[,driver=D][,nodes=N][,kubernetes=V].
type Entry struct {
	Tool, Driver, KubernetesVersion string
	Nodes                           int
}

// ParseEntry parses an Entry. It leaves the driver empty if the text names none.
func ParseEntry(text string) (Entry, error) {
	words := strings.Split(text, ",")
	e, seen := Entry{Tool: strings.TrimSpace(words[0]), Nodes: 1}, map[string]bool{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(strings.ToLower(strings.TrimSpace(word)), "=")
		valid := false
		switch key {
		case "driver":
			e.Driver, valid = value, regexp.MustCompile(`^[a-z0-9-]+$`).MatchString(value)
		case "kubernetes":
			e.KubernetesVersion, valid = "v"+strings.TrimPrefix(value, "v"), regexp.MustCompile(`^v?\d+\.\d+\.\d+$`).MatchString(value)
		case "nodes":
			e.Nodes, _ = strconv.Atoi(value)
			valid = e.Nodes >= 1 && e.Nodes <= maxNodes
		}
		if !valid || seen[key] {
			return e, fault.New(fault.BadInput, "%q in %q is not a setting, or is given twice", word, text).
				Advise("Write TOOL[,driver=D][,nodes=N][,kubernetes=V], with up to %d nodes, such as minikube,driver=docker.", maxNodes)
		}
		seen[key] = true
	}
	return e, nil
}
