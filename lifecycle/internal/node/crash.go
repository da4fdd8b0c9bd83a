package node

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/drydock/drydock/internal/shell"
)

const (
	// quickExit separates a component that refuses to start from one that has
	// given up waiting for another, which takes each component 10 s or more.
	quickExit = 8 * time.Second
	// backoffSign is how long a failed container must stay the newest. The
	// kubelet restarts it at once the first time, and after 10 s or more then.
	backoffSign = 4 * time.Second
	// kubeletRestarts is how many failures in a row prove that the kubelet will not stay up.
	kubeletRestarts = 3
	logLines        = 600
)

// watch is what a node remembers between the polls of a wait.
type watch struct {
	mu        sync.Mutex
	failedAt  map[string]time.Time
	kubeletAt time.Time
	// restarts is systemd's count when the kubelet was first looked at.
	restarts *int
}

// Crashed returns the container's error output once it is certain that it cannot
// start, and "" until then.
func (n *Node) Crashed(ctx context.Context, c Container) string {
	if !c.Failed() || c.Ran > n.slowed(quickExit) {
		return ""
	}
	n.watch.mu.Lock()
	if n.watch.failedAt == nil {
		n.watch.failedAt = map[string]time.Time{}
	}
	if _, seen := n.watch.failedAt[c.ID]; !seen {
		n.watch.failedAt[c.ID] = time.Now()
	}
	since := time.Since(n.watch.failedAt[c.ID])
	n.watch.mu.Unlock()
	if since < n.slowed(backoffSign) {
		return ""
	}
	return n.ExitMessage(ctx, c)
}

// ExitMessage says how a container ended.
func (n *Node) ExitMessage(ctx context.Context, c Container) string {
	log, err := n.ContainerLog(ctx, c.LogPath, logLines)
	if err != nil {
		log = err.Error()
	}
	return fmt.Sprintf("exit status %d: %s", c.ExitCode, cmp.Or(fatalLine(log), c.Message))
}

// KubeletCrashed returns the kubelet's error output if it keeps exiting, and otherwise "".
func (n *Node) KubeletCrashed(ctx context.Context) string {
	n.watch.mu.Lock()
	defer n.watch.mu.Unlock()
	// Each check starts a process on the node, so it is made less often than the caller polls.
	if time.Since(n.watch.kubeletAt) < n.slowed(2*time.Second) {
		return ""
	}
	n.watch.kubeletAt = time.Now()
	out, _ := n.Run(ctx, "systemctl", "show", "--value", "--property=NRestarts", "kubelet")
	restarts, err := strconv.Atoi(strings.TrimSpace(out))
	if err != nil {
		return ""
	}
	if n.watch.restarts == nil || restarts < *n.watch.restarts {
		n.watch.restarts = &restarts
	}
	if restarts-*n.watch.restarts < kubeletRestarts {
		return ""
	}
	return n.kubeletError(ctx)
}

// KubeletState describes the kubelet's systemd service and, if it has failed, its last error.
func (n *Node) KubeletState(ctx context.Context) string {
	out, err := n.Run(ctx, "systemctl", "show", "--value", "--property=SubState", "kubelet")
	switch state := strings.TrimSpace(out); {
	case err != nil:
		return err.Error()
	case state == "dead":
		return "its service is stopped"
	case state == "running":
		return "its service runs"
	}
	return "its service keeps exiting: " + n.kubeletError(ctx)
}

func (n *Node) kubeletError(ctx context.Context) string {
	log, err := n.Run(ctx, "journalctl", "--boot", "--identifier=kubelet", "--output=cat", "--lines="+strconv.Itoa(logLines))
	if err != nil {
		log = err.Error()
	}
	return fatalLine(log)
}

// fatalLine picks from a log the line that says why the process ended. It may
// be far from the end, since a binary that rejects a flag prints its usage next.
func fatalLine(log string) string {
	fatal := regexp.MustCompile(`(?m)^(Error: .*|flag provided but not defined.*|invalid (boolean )?value .*|.*"command failed".*|.*"level":"fatal".*)$`)
	if lines := fatal.FindAllString(log, -1); lines != nil {
		return lines[len(lines)-1]
	}
	return shell.Tail(log, 5)
}
