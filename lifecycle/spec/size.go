package spec

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// parseMiB reads a size. As in minikube, every unit is binary and a bare number is MiB.
func parseMiB(flag, text string, least int) (int, error) {
	match := regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([mgt])i?b?)?$`).FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, fault.New(fault.BadInput, "%s=%q is not a size", flag, text).
			Advise("Give a number with one of the units m, g or t, such as 2048m, 4g or 1.5Gi.")
	}
	number, _ := strconv.ParseFloat(match[1], 64) // Overflow gives infinity, refused below.
	mib := number * map[string]float64{"": 1, "m": 1, "g": 1 << 10, "t": 1 << 20}[match[2]]
	if mib < float64(least) || mib > MaxSizeMiB {
		return 0, fault.New(fault.BadInput, "%s=%s is out of range", flag, text).
			Advise("Give between %dm and %dt. A bare number counts MiB.", least, MaxSizeMiB>>20)
	}
	return int(mib), nil
}
