// Package fault gives an error a stable reason code and advice for the user.
package fault

import (
	"context"
	"errors"
	"fmt"
	"syscall"
)

// Reason is a code that scripts may match on. Codes are never renamed.
type Reason string

// These reasons are listed in docs/troubleshooting.md.
const (
	BadInput         Reason = "BAD_INPUT"
	Unchangeable     Reason = "UNCHANGEABLE"
	NotFound         Reason = "CLUSTER_NOT_FOUND"
	NotRunning       Reason = "NOT_RUNNING"
	StateUnreadable  Reason = "STATE_UNREADABLE"
	HostUnsuitable   Reason = "HOST_UNSUITABLE"
	DiskFull         Reason = "DISK_FULL"
	ImageBuild       Reason = "IMAGE_BUILD_FAILED"
	ImageUnavailable Reason = "IMAGE_UNAVAILABLE"
	Hypervisor       Reason = "HYPERVISOR_FAILED"
	Engine           Reason = "ENGINE_FAILED"
	MachineChanged   Reason = "MACHINE_CHANGED"
	Kubeconfig       Reason = "KUBECONFIG_UNUSABLE"
	NodeUnreachable  Reason = "NODE_UNREACHABLE"
	ComponentFailed  Reason = "COMPONENT_FAILED"
	Admission        Reason = "BLOCKED_BY_OBJECT"
	NodeHasVolumes   Reason = "NODE_HAS_VOLUMES"
	PodTaint         Reason = "POD_BLOCKED_BY_TAINT"
	PodLabel         Reason = "POD_BLOCKED_BY_LABEL"
	PodPort          Reason = "POD_BLOCKED_BY_PORT"
	PodImage         Reason = "POD_BLOCKED_BY_IMAGE"
	PodNetwork       Reason = "POD_BLOCKED_BY_NETWORK"
	PodResources     Reason = "POD_BLOCKED_BY_RESOURCES"
	PodCrash         Reason = "POD_CRASHED"
	Timeout          Reason = "TIMEOUT"
	Interrupted      Reason = "INTERRUPTED"
	Failed           Reason = "FAILED"
)

// IsInput reports whether the user's input, not the system, is at fault.
func (r Reason) IsInput() bool { return r == BadInput || r == Unchangeable }

// Error is a failure whose cause is known.
type Error struct {
	Reason Reason
	Advice string
	cause  error
}

// New formats a cause as fmt.Errorf does.
func New(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, cause: fmt.Errorf(format, args...)}
}

// Advise adds what the user should do next.
func (e *Error) Advise(format string, args ...any) *Error {
	e.Advice = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Explain returns the reason and advice of any error.
func Explain(err error) (Reason, string) {
	known, ok := errors.AsType[*Error](err)
	if errors.Is(err, context.Canceled) && (!ok || known.Reason != Interrupted) {
		return Interrupted, "Run the command again to finish it."
	}
	if errors.Is(err, syscall.ENOSPC) {
		return DiskFull, "Free some disk space, then run the command again."
	}
	if ok {
		return known.Reason, known.Advice
	}
	return Failed, ""
}

// IfInterrupted replaces whatever a cancelled command failed with, such as a child's "signal: killed", by the cancellation itself.
func IfInterrupted(ctx context.Context, err error) error {
	if err == nil || !errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	return New(Interrupted, "%w", interruption{}).Advise("Run the command again to finish it. If it has left nodes stopped, run 'drydock start'.")
}

// interruption wraps context.Canceled with a message for users.
type interruption struct{}

func (interruption) Error() string { return "the command was interrupted" }
func (interruption) Unwrap() error { return context.Canceled }
