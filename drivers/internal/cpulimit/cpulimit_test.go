package cpulimit

import (
	"testing"

	"k8s.io/utils/cpuset"

	"github.com/drydock/drydock/drivers"
)

func TestNodesGetTheirSizeAndShareOnlyWhenTheyMust(t *testing.T) {
	available := cpuset.New(2, 3, 4, 5, 8, 9)
	for cpus := 1; cpus <= 8; cpus++ {
		var taken cpuset.CPUSet
		for index := 1; index <= 3; index++ {
			picked := Pick(drivers.Machine{Dir: "dev", Index: index, CPUs: cpus}, available)
			if picked.Size() != min(cpus, available.Size()) || !picked.IsSubsetOf(available) {
				t.Errorf("node %d of %d CPUs got %s", index, cpus, picked)
			}
			taken = taken.Union(picked)
		}
		if taken.Size() != min(3*cpus, available.Size()) {
			t.Errorf("three nodes of %d CPUs use only %s", cpus, taken)
		}
	}
}
