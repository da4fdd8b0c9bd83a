package kubeadm

import (
	"strings"
	"testing"
)

const usage = `Flags:
      --event-ttl duration   Amount of time to retain events. See --max-pod.
      --max-pods int32
  -v, --v Level
  --snapshot-count '10000'
`

func TestNearMiss(t *testing.T) {
	for typed, want := range map[string]string{
		"eventTTL": "event-ttl", "max-pod": "max-pods", "MAX_PODS": "max-pods", "snapshot-cont": "snapshot-count", "vv": "v", "oidc-issuer-url": "",
	} {
		if got := nearestFlag(typed, usage); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestObjection(t *testing.T) {
	for output, want := range map[string][2]string{
		"Error: unknown flag: --a.b\n" + usage:                                  {"unknown flag: --a.b", "a.b"},
		"flag provided but not defined: -ab\n":                                  {"flag provided but not defined: -ab", "ab"},
		`E1 "command failed" err="failed to parse: unknown flag: --ab"`:         {"unknown flag: --ab", "ab"},
		`E1 "command failed" err="invalid argument \"x\" for \"--n\" flag: no"`: {`invalid argument "x" for "--n" flag: no`, ""},
		`invalid value "x" for flag -n: parse error`:                            {`invalid value "x" for flag -n: parse error`, ""},
		"ctr: mount: invalid argument\n":                                        {},
	} {
		if message, unknown := flagError(output); [2]string{message, unknown} != want {
			t.Errorf("%s: got %q and %q", output, message, unknown)
		}
	}
}

func FuzzNearMiss(f *testing.F) {
	f.Add("max-pod", usage)
	f.Fuzz(func(t *testing.T, typed, usage string) {
		if near := nearestFlag(typed, usage); near != "" && !strings.Contains(usage, "--"+near) {
			t.Errorf("%q is not in the usage", near)
		}
		if _, unknown := flagError(usage); !strings.Contains(usage, unknown) {
			t.Errorf("%q is not in the output", unknown)
		}
	})
}
