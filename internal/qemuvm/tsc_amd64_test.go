package qemuvm

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestOnlyAnEmulatedGuestIsToldTheRateOfItsClock(t *testing.T) {
	told := func(accelerator Accelerator) (kHz int) {
		if match := regexp.MustCompile(` tsc_early_khz=(\d+)`).FindStringSubmatch(strings.Join(Host{}.processor(accelerator), " ")); match != nil {
			kHz, _ = strconv.Atoi(match[1])
		}
		return kHz
	}
	// The kernel refines a rate only if it is within a hundredth.
	if a, b := told(TCG), told(TCG); a < 100_000 || a > 10_000_000 || max(a-b, b-a) > a/100 {
		t.Errorf("two measurements gave %d and %d kHz", a, b)
	}
	if kHz := told(KVM); kHz != 0 {
		t.Errorf("a guest under KVM is told %d kHz", kHz)
	}
}
