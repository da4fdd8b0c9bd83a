// Package pool keeps one connection to each machine.
package pool

import "sync"

// Connection is a connection that either side can close.
type Connection interface {
	Close()
	Closed() bool
}

// Pool caches connections by machine. The zero value is ready to use.
type Pool[T Connection] struct {
	slots sync.Map
}

type slot[T Connection] struct {
	mu         sync.Mutex
	generation string
	connection T
	open       bool
}

// Get returns the machine's connection. It calls connect if there is none, if it has closed, or if
// generation has changed since it was made. A generation is any string that changes when the old
// connection must not be used.
func (p *Pool[T]) Get(machine, generation string, connect func() (T, error)) (_ T, err error) {
	stored, _ := p.slots.LoadOrStore(machine, &slot[T]{})
	s := stored.(*slot[T])
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open && (s.generation != generation || s.connection.Closed()) {
		s.connection.Close()
		s.open = false
	}
	if !s.open {
		s.connection, err = connect()
		s.generation, s.open = generation, err == nil
	}
	return s.connection, err
}
