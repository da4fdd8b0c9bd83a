package kubeadm

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock/drydock/fixtures/nodeimage"
)

// Corefile differs from kubeadm's in two ways. It has no lame-duck period,
// which would hold up every stop. And it forwards through the node, whose
// resolver may be on its loopback, or offline not at all.
func Corefile(domain string, offline bool) string {
	outside := "    forward . " + nodeimage.Resolver + "\n    loop\n"
	if offline {
		outside = ""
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

// corednsPatch keeps one replica on the control plane, where no "node stop" takes DNS away.
func corednsPatch(revision, apiServer string) *appsv1.DeploymentApplyConfiguration {
	container := corev1.Container().WithName("coredns").
		WithReadinessProbe(corev1.Probe().WithPeriodSeconds(1).WithTimeoutSeconds(10).WithFailureThreshold(30)).
		// Through the Service it would race kube-proxy at each boot, and back off for seconds.
		WithEnv(corev1.EnvVar().WithName("KUBERNETES_SERVICE_HOST").WithValue(apiServer),
			corev1.EnvVar().WithName("KUBERNETES_SERVICE_PORT").WithValue(fmt.Sprint(APIPort)))
	return new(appsv1.DeploymentApplyConfiguration).WithSpec(appsv1.DeploymentSpec().WithReplicas(1).
		WithTemplate(corev1.PodTemplateSpec().WithAnnotations(map[string]string{RevisionKey: revision}).
			WithSpec(corev1.PodSpec().WithNodeSelector(map[string]string{PrimaryLabel: "true"}).WithContainers(container))))
}

// kubeProxyPatch replaces all pods at once: their rules stay in the kernel meanwhile.
func kubeProxyPatch(revision string) *appsv1.DaemonSetApplyConfiguration {
	return new(appsv1.DaemonSetApplyConfiguration).WithSpec(appsv1.DaemonSetSpec().
		WithUpdateStrategy(appsv1.DaemonSetUpdateStrategy().
			WithRollingUpdate(appsv1.RollingUpdateDaemonSet().WithMaxUnavailable(intstr.FromString("100%")))).
		WithTemplate(corev1.PodTemplateSpec().WithAnnotations(map[string]string{RevisionKey: revision})))
}
