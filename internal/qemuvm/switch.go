package qemuvm

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/drydock/drydock/internal/lockfile"
)

const (
	// QEMU puts a 32-bit length before each Ethernet frame.
	lengthSize = 4
	macSize    = 6
	maxFrame   = 68 << 10
	// queueFrames bounds what is held for a slow or paused VM. The rest is dropped, as on a wire.
	queueFrames  = 1024
	scanInterval = 250 * time.Millisecond
)

// Serve runs the network's switch. It returns when no VM is running.
func (n Network) Serve(ctx context.Context) error {
	release, err := lockfile.Acquire(ctx, n.switchLockPath(), func() {})
	if err != nil {
		return err
	}
	release = sync.OnceFunc(release)
	defer release()
	s := newSwitch()
	for ctx.Err() == nil {
		if !n.connectVMs(ctx, s) {
			unlock, err := n.lockSwitch(ctx)
			if err != nil {
				return err
			}
			if !n.connectVMs(ctx, s) {
				release()
				unlock()
				return nil
			}
			unlock()
		}
		time.Sleep(scanInterval)
	}
	return nil
}

// connectVMs connects new VMs, and reports whether any is connected.
func (n Network) connectVMs(ctx context.Context, s *ethernetSwitch) (inUse bool) {
	for _, name := range n.names() {
		if s.has(name) {
			inUse = true
		} else if conn, err := dialSocket(ctx, filepath.Join(n.Dir, name), networkSocket); err == nil {
			s.attach(name, conn)
			inUse = true
		}
	}
	return inUse
}

// ethernetSwitch sends a frame to the port on which its destination was last seen, or else to all.
type ethernetSwitch struct {
	mu    sync.Mutex
	ports map[string]chan []byte
	seen  map[[macSize]byte]string
}

func newSwitch() *ethernetSwitch {
	return &ethernetSwitch{ports: map[string]chan []byte{}, seen: map[[macSize]byte]string{}}
}

func (s *ethernetSwitch) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ports[name] != nil
}

func (s *ethernetSwitch) attach(name string, conn net.Conn) {
	queue := make(chan []byte, queueFrames)
	s.mu.Lock()
	s.ports[name] = queue
	s.mu.Unlock()
	go func() {
		for packet := range queue {
			_, _ = conn.Write(packet) // The reader sees a broken connection too.
		}
	}()
	go func() {
		defer conn.Close()
		in := bufio.NewReaderSize(conn, maxFrame)
		for packet, err := readPacket(in); err == nil; packet, err = readPacket(in) {
			s.forward(name, packet)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.ports, name)
		close(queue)
	}()
}

// readPacket returns a frame with its length before it.
func readPacket(in *bufio.Reader) ([]byte, error) {
	header, err := in.Peek(lengthSize)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header)
	if length > maxFrame {
		return nil, fmt.Errorf("a frame of %d bytes is too long", length)
	}
	packet := make([]byte, lengthSize+length)
	_, err = io.ReadFull(in, packet)
	return packet, err
}

func (s *ethernetSwitch) forward(from string, packet []byte) {
	frame := packet[lengthSize:]
	if len(frame) < 2*macSize {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen[[macSize]byte(frame[macSize:])] = from
	to, known := s.seen[[macSize]byte(frame)]
	for name, queue := range s.ports {
		if name != from && (!known || name == to) {
			select {
			case queue <- packet:
			default:
			}
		}
	}
}
