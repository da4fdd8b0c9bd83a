package lifecycle

import "github.com/drydock/drydock/lifecycle/internal/store"

// Located is a cluster's name, with the manager of the home that it is in.
type Located struct {
	*Manager
	Name string
}

// ShowIn makes this manager's clusters known to the managers of another home.
func (m *Manager) ShowIn(home string) error { return store.LinkHome(home, m.Home) }

// All returns the clusters of this home, and then those that ShowIn has made known to it.
// Those can be observed, stopped and deleted through their managers.
func (m *Manager) All() (all []Located, err error) {
	linked, err := store.LinkedHomes(m.Home)
	if err != nil {
		return nil, err
	}
	for _, home := range append([]string{m.Home}, linked...) {
		names, err := store.Names(home)
		if err != nil {
			return nil, err
		}
		other := *m
		other.Home = home
		for _, name := range names {
			all = append(all, Located{Manager: &other, Name: name})
		}
	}
	return all, nil
}
