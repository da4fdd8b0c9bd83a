//go:build linux

package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Serve is the keeper's process. It sends each client one TCP socket, which it creates
// through inNetwork. Its working directory is the cluster's.
func Serve(ctx context.Context, inNetwork func(func() error) error) error {
	if err := os.RemoveAll(socketFile); err != nil {
		return err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socketFile})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		client, err := listener.AcceptUnix()
		if err != nil {
			return err
		}
		// A client that gets no socket reports that. One that only wants the keeper's PID has left already.
		_ = inNetwork(func() error { return sendSocket(client) })
		_ = client.Close()
	}
}

func sendSocket(client *net.UnixConn) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	_, _, err = client.WriteMsgUnix([]byte{0}, unix.UnixRights(fd), nil)
	return errors.Join(err, unix.Close(fd))
}

// Dial connects to a TCP address in the cluster's network. A socket stays in the namespace in which it was created,
// so the traffic does not pass through the keeper.
func (k Keeper) Dial(ctx context.Context, address string) (net.Conn, error) {
	socket, err := k.receiveSocket(ctx)
	if err != nil {
		return nil, fmt.Errorf("the cluster's network is gone: %w", err)
	}
	defer func() { _ = unix.Close(socket) }()
	dialer := net.Dialer{Control: func(_, _ string, own syscall.RawConn) error {
		var swapErr error
		err := own.Control(func(fd uintptr) { swapErr = unix.Dup3(socket, int(fd), unix.O_CLOEXEC) })
		return errors.Join(err, swapErr)
	}}
	return dialer.DialContext(ctx, "tcp4", address)
}

func (k Keeper) receiveSocket(ctx context.Context) (int, error) {
	conn, err := k.connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return 0, errors.Join(errors.New("the keeper sent no socket"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}
