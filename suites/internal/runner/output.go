package runner

import (
	"io"
	"strings"

	"github.com/drydock/drydock/suites/internal/framework"
)

// relay keeps what a spec's process prints, and passes on the lines that are meant for the user.
type relay struct {
	to     io.Writer
	log    strings.Builder
	passed int
}

func (r *relay) Write(data []byte) (int, error) {
	r.log.Write(data)
	for line := range strings.Lines(r.log.String()[r.passed:]) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		r.passed += len(line)
		if text, told := strings.CutPrefix(line, framework.TellPrefix); told {
			_, _ = io.WriteString(r.to, text)
		}
	}
	return len(data), nil
}
