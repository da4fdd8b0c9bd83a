//go:build linux

package cgroup

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/moby/sys/mountinfo"
	"github.com/prometheus/procfs"
)

func TestHierarchiesArePlacedBelowTheCallersOwn(t *testing.T) {
	own := []procfs.Cgroup{
		{Controllers: []string{"cpu", "cpuacct"}, Path: "/user.slice"},
		{Controllers: []string{"memory"}, Path: "/docker/abc/job"},
		{Controllers: []string{"name=systemd"}, Path: "/a:b"},
		{Controllers: []string{"unmounted"}, Path: "/"},
		{Path: "/user.slice"},
	}
	mounts := []*mountinfo.Info{
		{Root: "/", Mountpoint: "/c/cpu,cpuacct", VFSOptions: "rw,cpu,cpuacct"},
		{Root: "/other", Mountpoint: "/elsewhere", VFSOptions: "rw,memory"},
		{Root: "/docker/abc", Mountpoint: "/c/memory", VFSOptions: "rw,memory"},
		{Root: "/", Mountpoint: "/c/systemd", VFSOptions: "rw,xattr,name=systemd"},
		{Root: "/", Mountpoint: "/c/unified", VFSOptions: "rw", FSType: "cgroup2"},
	}
	want := []Hierarchy{
		{"cpu,cpuacct", "/c/cpu,cpuacct/user.slice/node"},
		{"memory", "/c/memory/job/node"},
		{"name=systemd", "/c/systemd/a:b/node"},
		{"", "/c/unified/user.slice/node"},
	}
	if diff := cmp.Diff(want, placeHierarchies(own, mounts, "node")); diff != "" {
		t.Error(diff)
	}
}
