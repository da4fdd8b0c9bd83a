package proxyconfig_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock/drydock/lifecycle/internal/proxyconfig"
)

func TestValuesTakeTheirFieldsType(t *testing.T) {
	pods := netip.MustParsePrefix("10.244.0.0/16")
	got, want := proxyconfig.New(pods), proxyconfig.New(pods)
	for key, value := range map[string]string{
		"mode": "iptables", "detectLocal.bridgeInterface": "true # not YAML", "enableProfiling": "true",
		"conntrack.min": "5", "nftables.syncPeriod": "90s", "featureGates.Some": "false",
		"nodePortAddresses": "10.0.0.0/8,primary", "ipvs.excludeCIDRs": "[a, b]",
	} {
		if err := proxyconfig.Set(got, key, value); err != nil {
			t.Errorf("%s: %v", key, err)
		}
	}
	want.Mode, want.DetectLocal.BridgeInterface, want.EnableProfiling = "iptables", "true # not YAML", true
	want.Conntrack.Min, want.NFTables.SyncPeriod.Duration = new(int32(5)), 90*time.Second
	want.FeatureGates = map[string]bool{"Some": false}
	want.NodePortAddresses, want.IPVS.ExcludeCIDRs = []string{"10.0.0.0/8", "primary"}, []string{"a", "b"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNothingIsIgnored(t *testing.T) {
	for key, value := range map[string]string{
		"Mode": "x", "kind": "x", "mode.x": "y", "conntrack.min": "", "conntrack": "{typo: 1}", "enableProfiling": "maybe",
	} {
		if err := proxyconfig.Set(proxyconfig.New(netip.Prefix{}), key, value); err == nil {
			t.Errorf("%s=%s is accepted", key, value)
		}
	}
}
