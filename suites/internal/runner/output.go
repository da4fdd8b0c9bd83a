package runner

import (
	"io"
	"strings"

	"github.com/drydock/drydock/suites/internal/framework"
)

// specOutput records what a spec's process prints, and forwards its progress lines to the user.
type specOutput struct {
	to     io.Writer
	log    strings.Builder
	passed int
}

func (r *specOutput) Write(data []byte) (int, error) {
	r.log.Write(data)
	for line := range strings.Lines(r.log.String()[r.passed:]) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		r.passed += len(line)
		if text, told := strings.CutPrefix(line, framework.ProgressPrefix); told {
			_, _ = io.WriteString(r.to, text)
		}
	}
	return len(data), nil
}
