package store

import (
	"path/filepath"

	"github.com/drydock/drydock/drivers"
)

// DriverDir is the directory that a driver keeps the cluster's machines in.
func (c Cluster) DriverDir(driver string) string { return filepath.Join(c.Dir, "machines", driver) }

// Machines finds the machines on disk, by driver. It does not need the state,
// so a damaged cluster can be stopped and deleted.
func (c Cluster) Machines() (map[string][]drivers.Machine, error) {
	driverNames, err := directories(c.DriverDir(""))
	if err != nil {
		return nil, err
	}
	found := map[string][]drivers.Machine{}
	for _, driver := range driverNames {
		names, err := directories(filepath.Join(c.DriverDir(driver), drivers.NodesDir))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			found[driver] = append(found[driver], drivers.Machine{Dir: c.DriverDir(driver), Name: name})
		}
	}
	return found, nil
}
