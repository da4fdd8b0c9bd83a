package node

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// clockTolerance is far below what certificates and tokens allow for.
const clockTolerance = 2 * time.Second

// SyncClock sets the node's clock if it differs from the host's, and returns how
// far ahead it was. It must not be used on a node that shares the host's clock.
func (n *Node) SyncClock(ctx context.Context) (ahead time.Duration, err error) {
	before := time.Now()
	out, err := n.Run(ctx, "date", "+%s%N")
	if err != nil {
		return 0, err
	}
	nanoseconds, err := strconv.ParseInt(strings.TrimSpace(out), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("read the clock of %s: %w", n.Name, err)
	}
	// The clock was read at some moment of the round trip.
	trip := time.Since(before)
	ahead = time.Unix(0, nanoseconds).Sub(before.Add(trip / 2))
	if ahead.Abs() <= trip/2+clockTolerance {
		return 0, nil
	}
	if _, err = n.Run(ctx, "date", fmt.Sprintf("--set=@%.3f", float64(time.Now().UnixMilli())/1000)); err == nil && ahead > time.Minute {
		// The kubelet would go on giving pods cached tokens that now seem to be from the future.
		_, err = n.Run(ctx, "systemctl", "try-restart", "kubelet")
	}
	return ahead, err
}
