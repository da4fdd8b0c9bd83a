package lifecycle

import (
	"slices"
	"strings"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/internal/fault"
)

// DriverNames lists the drivers, the preferred one first.
func (m *Manager) DriverNames() []string {
	names := make([]string, len(m.Drivers))
	for i, driver := range m.Drivers {
		names[i] = driver.Name
	}
	return names
}

// Driver returns the driver of that name.
func (m *Manager) Driver(name string) (drivers.Driver, error) {
	if i := slices.Index(m.DriverNames(), name); i >= 0 {
		return m.Drivers[i].Driver, nil
	}
	return nil, fault.New(fault.BadInput, "there is no driver %q", name).Advise("Choose from: %s.", strings.Join(m.DriverNames(), ", "))
}

// driversThat lists, for advice, those that can do something.
func (m *Manager) driversThat(can func(drivers.Driver) bool) string {
	var names []string
	for _, driver := range m.Drivers {
		if can(driver.Driver) {
			names = append(names, driver.Name)
		}
	}
	return strings.Join(names, ", ")
}

func hasMounts(driver drivers.Driver) bool { return driver.Traits().Mounts }

func hasSnapshots(driver drivers.Driver) bool {
	_, has := driver.(drivers.Disks)
	return has
}
