package kubeadm

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	metav1 "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
)

// HostName is the host's name in pods.
const HostName = "host.drydock.internal"

// corefile differs from kubeadm's in three ways. It has no lameduck period, which would delay every stop.
// It forwards to a relay on the node, since the node's resolver may be on its loopback, and offline it
// forwards nothing. And it resolves the host's name, if the host has an address.
func corefile(domain string, offline bool, host netip.Addr) string {
	var outside string
	if host.IsValid() {
		// The name is its own zone, so that an AAAA query for it gets an empty answer and not an error.
		outside = fmt.Sprintf("    hosts /dev/null %[2]s {\n        %[1]s %[2]s\n        ttl 30\n    }\n", host, HostName)
	}
	if !offline {
		outside += "    forward . " + nodeimage.Resolver + "\n    loop\n"
	}
	return fmt.Sprintf(`.:53 {
    errors
    health
    ready
    kubernetes %[1]s in-addr.arpa ip6.arpa {
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
        ttl 30
    }
    prometheus :9153
%[2]s    cache 30 {
        disable success %[1]s
        disable denial %[1]s
    }
    reload
    loadbalance
}
`, domain, outside)
}

// IsOwnCorefile reports whether the text is a Corefile as drydock writes it, whatever host address is in it.
func IsOwnCorefile(text, domain string) bool {
	var host netip.Addr
	if match := regexp.MustCompile(`(?m)^ +(\S+) ` + regexp.QuoteMeta(HostName) + `$`).FindStringSubmatch(text); match != nil {
		host, _ = netip.ParseAddr(match[1])
	}
	return slices.Contains([]string{"", corefile(domain, true, host), corefile(domain, false, host)}, text)
}

// corednsPatch asks for a replica on each control plane, where the loss of a worker does not take DNS away.
// That is only a preference, so that a drain can move them.
func corednsPatch(revision string, replicas int, apiServer netip.AddrPort) ([]byte, error) {
	container := corev1.Container().WithName("coredns").
		WithReadinessProbe(corev1.Probe().WithPeriodSeconds(1).WithTimeoutSeconds(10).WithFailureThreshold(30)).
		// Through the kubernetes Service, CoreDNS would race kube-proxy at each boot, and back off for seconds.
		WithEnv(corev1.EnvVar().WithName("KUBERNETES_SERVICE_HOST").WithValue(apiServer.Addr().String()),
			corev1.EnvVar().WithName("KUBERNETES_SERVICE_PORT").WithValue(fmt.Sprint(apiServer.Port())))
	affinity := corev1.Affinity().WithNodeAffinity(corev1.NodeAffinity().WithPreferredDuringSchedulingIgnoredDuringExecution(
		corev1.PreferredSchedulingTerm().WithWeight(100).WithPreference(corev1.NodeSelectorTerm().WithMatchExpressions(
			corev1.NodeSelectorRequirement().WithKey(ControlPlaneLabel).WithOperator("Exists")))))
	if replicas > 1 {
		// The rule applies only among pods of one revision, so that a new pod can start beside the old one.
		affinity.WithPodAntiAffinity(corev1.PodAntiAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
			corev1.PodAffinityTerm().WithTopologyKey("kubernetes.io/hostname").WithMatchLabelKeys("pod-template-hash").
				WithLabelSelector(metav1.LabelSelector().WithMatchLabels(map[string]string{"k8s-app": "kube-dns"}))))
	}
	patch, err := runtime.DefaultUnstructuredConverter.ToUnstructured(new(appsv1.DeploymentApplyConfiguration).WithSpec(appsv1.DeploymentSpec().WithReplicas(int32(replicas)).
		// The rollout must be able to finish while a control plane is stopped.
		WithStrategy(appsv1.DeploymentStrategy().WithRollingUpdate(appsv1.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt(max(replicas-1, 1))))).
		WithTemplate(corev1.PodTemplateSpec().WithAnnotations(map[string]string{RevisionKey: revision}).WithSpec(corev1.PodSpec().WithAffinity(affinity).WithContainers(container)))))
	if err != nil {
		return nil, err
	}
	// A stored cluster's Deployment may require a control plane.
	if err := unstructured.SetNestedField(patch, nil, "spec", "template", "spec", "nodeSelector", ControlPlaneLabel); err != nil {
		return nil, err
	}
	return json.Marshal(patch)
}

// kubeProxyPatch replaces all pods at once: their rules stay in the kernel meanwhile.
func kubeProxyPatch(revision string, apiServer netip.AddrPort) *appsv1.DaemonSetApplyConfiguration {
	return new(appsv1.DaemonSetApplyConfiguration).WithSpec(appsv1.DaemonSetSpec().
		WithUpdateStrategy(appsv1.DaemonSetUpdateStrategy().
			WithRollingUpdate(appsv1.RollingUpdateDaemonSet().WithMaxUnavailable(intstr.FromString("100%")))).
		WithTemplate(corev1.PodTemplateSpec().WithAnnotations(map[string]string{RevisionKey: revision}).
			WithSpec(corev1.PodSpec().WithContainers(corev1.Container().WithName("kube-proxy").WithArgs("--master=https://" + apiServer.String())))))
}
