package kubeadm

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/drydock/drydock/internal/base/shell"
	"github.com/drydock/drydock/internal/lifecycle/internal/node"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

const (
	kubeletConfigPath = "/var/lib/kubelet/config.yaml"
	kubeletScriptPath = "/etc/drydock/kubelet.sh"
	// kubeletRevisionPath is written by the script as it runs, so it describes
	// the kubelet that is running and not the files on disk.
	kubeletRevisionPath = "/run/drydock/kubelet.revision"
	kubeletKubeconfig   = "/etc/kubernetes/kubelet.conf"
	caPath              = "/etc/kubernetes/pki/ca.crt"
	manifestDir         = "/etc/kubernetes/manifests"

	// KubeletHealth is where, within a node, the kubelet says that it works.
	KubeletHealth = "http://127.0.0.1:10248/healthz"
)

func renderKubeletConfig(s spec.Spec, n node.Identity) ([]byte, error) {
	// kubeadm gives DNS the tenth address of the range.
	dns := s.Options.ServiceRange().Addr()
	for range 10 {
		dns = dns.Next()
	}
	config := kubeletv1.KubeletConfiguration{
		TypeMeta:                 metav1.TypeMeta{APIVersion: kubeletv1.SchemeGroupVersion.String(), Kind: "KubeletConfiguration"},
		StaticPodPath:            manifestDir,
		ContainerRuntimeEndpoint: "unix://" + n.RuntimeSocket,
		ClusterDNS:               []string{dns.String()},
		ClusterDomain:            s.Options.DNSDomain(),
		RotateCertificates:       true,
		CgroupDriver:             "cgroupfs",
		FailCgroupV1:             new(false),
		FailSwapOn:               new(false),
		// They are for other programs, and would outlive the cluster on a machine of the user's.
		MakeIPTablesUtilChains: new(false),
		// The disk is a workstation's: nearly full is normal, and is not the pods' doing.
		EvictionHard:                map[string]string{"memory.available": "100Mi", "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
		ImageGCHighThresholdPercent: new(int32(100)),
	}
	config.Authentication.X509.ClientCAFile = caPath
	return yaml.Marshal(config)
}

func kubeletCommand(s spec.Spec, n node.Identity) []string {
	command := []string{
		n.Bin + "/kubelet", "--config=" + kubeletConfigPath, "--kubeconfig=" + kubeletKubeconfig,
		"--hostname-override=" + n.Name, "--node-ip=" + n.IP(),
	}
	for _, option := range s.Options.For(spec.Kubelet) {
		command = append(command, "--"+option.Key+"="+option.Value)
	}
	return command
}

// SyncKubelet makes the node's running kubelet the one that the spec describes,
// and reports whether that took a start or a restart.
func SyncKubelet(ctx context.Context, s spec.Spec, n *node.Node) (restarted bool, err error) {
	config, err := renderKubeletConfig(s, n.Identity)
	if err != nil {
		return false, err
	}
	credentials, err := n.ReadFile(ctx, kubeletKubeconfig)
	if err != nil {
		return false, err
	}
	command := shell.Join(kubeletCommand(s, n.Identity)...)
	revision := Revision(config, []byte(command), credentials, fmt.Appendln(nil, s.Release(), s.FilesOf(spec.Kubelet)))
	if _, err := n.SyncFile(ctx, kubeletConfigPath, config); err != nil {
		return false, err
	}
	script := fmt.Appendf(nil, "printf %s >%s\nexec %s\n", revision, kubeletRevisionPath, command)
	changed, err := n.SyncFile(ctx, kubeletScriptPath, script)
	if err != nil {
		return false, err
	}
	running, err := n.ReadFile(ctx, kubeletRevisionPath)
	if err != nil {
		return false, err
	}
	// With no revision yet, a booting node is about to start it from these files.
	verb := "start"
	if changed || (len(running) > 0 && (!bytes.Equal(running, []byte(revision)) || backingOff(ctx, n))) {
		verb = "restart"
	}
	_, err = n.Run(ctx, "systemctl", verb, "kubelet")
	return verb == "restart", err
}

// backingOff reports whether one of drydock's pods is waiting out a crash. The
// cause may be gone, and only a new kubelet tries again in less than minutes.
func backingOff(ctx context.Context, n *node.Node) bool {
	// If the runtime is not up yet, nothing has crashed in this boot.
	containers, _ := n.Containers(ctx, func(_, annotations map[string]string) bool { return annotations[RevisionKey] != "" })
	return slices.ContainsFunc(containers, func(c node.Container) bool { return c.Exited })
}
