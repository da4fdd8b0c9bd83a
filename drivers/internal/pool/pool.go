// Package pool keeps one connection to each machine.
package pool

import "sync"

// Connection can end at either side.
type Connection interface {
	Close()
	Closed() bool
}

// Pool is ready as its zero value.
type Pool[T Connection] struct {
	slots sync.Map
}

type slot[T Connection] struct {
	mu         sync.Mutex
	generation string
	connection T
	open       bool
}

// Get returns the machine's connection. It calls connect if there is none, if
// that has ended, or if it was made for another generation of the machine.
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
