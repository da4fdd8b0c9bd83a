// Package cpulimit limits a node's CPU under cgroup v1, with a cpuset.
//
// A CFS quota will not do there: v1 refuses a child a higher quota than its parent
// has, so a pod whose CPU limit is above the node's size could not start.
package cpulimit

import (
	_ "embed"
	"hash/crc32"

	"k8s.io/utils/cpuset"

	"github.com/drydock/drydock/drivers"
)

//go:embed confine.sh
var confine string

// Pick returns the machine's share of the available CPUs.
// The nodes of a cluster get different ones, as far as there are enough.
func Pick(m drivers.Machine, available cpuset.CPUSet) cpuset.CPUSet {
	// The offset depends on the cluster, so that clusters do not all use the first CPUs.
	offset := int(crc32.ChecksumIEEE([]byte(m.Dir))) + m.Index*m.CPUs
	var picked []int
	all := available.List()
	for i := range min(m.CPUs, len(all)) {
		picked = append(picked, all[(offset+i)%len(all)])
	}
	return cpuset.New(picked...)
}

// Command returns the command line that moves a cgroup, which may have children, to the CPUs.
func Command(cgroup string, cpus cpuset.CPUSet) []string {
	return []string{"sh", "-c", confine, "confine", cgroup, cpus.String()}
}
