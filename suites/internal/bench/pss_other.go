//go:build !linux

package bench

import "errors"

func pss(int) (uint64, error) { return 0, errors.ErrUnsupported }
