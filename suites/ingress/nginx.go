package ingress

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/base64"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/extras"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// annotated is an Ingress that sends one path of the host NAME.example.com to a Service.
type annotated struct {
	name, class, path, service string
	// annotations lack ingress-nginx's prefix.
	annotations map[string]string
	tls         bool
}

func (a annotated) create(ctx context.Context, f *framework.Framework) {
	GinkgoHelper()
	host := a.name + ".example.com"
	ingress := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Name: a.name}, Spec: networkingv1.IngressSpec{
		IngressClassName: new(cmp.Or(a.class, "nginx")),
		Rules:            []networkingv1.IngressRule{rule(host, map[string]string{cmp.Or(a.path, "/"): cmp.Or(a.service, "web")})},
	}}
	ingress.Spec.Rules[0].HTTP.Paths[0].PathType = new(networkingv1.PathTypeImplementationSpecific)
	for name, value := range a.annotations {
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, "nginx.ingress.kubernetes.io/"+name, value)
	}
	if a.tls {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{host}, SecretName: "certificate"}}
	}
	_, err := f.API.NetworkingV1().Ingresses(f.Namespace(ctx)).Create(ctx, ingress, metav1.CreateOptions{})
	framework.Must(err)
}

func nginx(f *framework.Framework) {
	It("ingress/nginx: An Ingress of the class nginx is served, with rewrites, regular expressions, redirects to HTTPS, a body limit, an HTTPS backend and basic auth.",
		f.Promise(promise.Needs(tool.IngressAddon, tool.NginxIngress)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			trust := createCertificate(ctx, f, "redirect.example.com")
			serveOverTLS(ctx, f, "secure")
			enable(ctx, f)

			By("creating Ingresses that are written for ingress-nginx")
			hash := sha1.Sum([]byte("right"))
			_, err := f.API.CoreV1().Secrets(f.Namespace(ctx)).Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: "users"}, StringData: map[string]string{"auth": "user:{SHA}" + base64.StdEncoding.EncodeToString(hash[:]) + "\n"},
			}, metav1.CreateOptions{})
			framework.Must(err)
			for _, ingress := range []annotated{
				{name: "rewrite", path: "/app(/|$)(.*)", annotations: map[string]string{"use-regex": "true", "rewrite-target": "/$2"}},
				{name: "regex", path: "/item/[0-9]+", annotations: map[string]string{"use-regex": "true"}},
				{name: "redirect", tls: true},
				{name: "direct", tls: true, annotations: map[string]string{"ssl-redirect": "false"}},
				{name: "upload", annotations: map[string]string{"proxy-body-size": "64k"}},
				{name: "backend", service: "secure", annotations: map[string]string{"backend-protocol": "HTTPS"}},
				{name: "auth", annotations: map[string]string{"auth-type": "basic", "auth-secret": "users"}},
			} {
				ingress.create(ctx, f)
			}
			expectAnswers(ctx, f, map[string]string{
				// The workload answers "written" only at the path /write.
				"http://rewrite.example.com/app/write?path=/tmp/file": "written", "http://rewrite.example.com/app": "web",
				"http://rewrite.example.com/apple": "404",
				"http://regex.example.com/item/42": "web", "http://regex.example.com/item/none": "404",
				"http://redirect.example.com/page": "308 https://redirect.example.com/page", "http://direct.example.com/": "web",
				"http://upload.example.com/": "web", "http://auth.example.com/": "401",
				"http://backend.example.com/name": "secure",
			})

			By("sending bodies and passwords")
			status := f.Status(ctx)
			post := func(host string, size int, password string) string {
				GinkgoHelper()
				request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+host+".example.com/", strings.NewReader(strings.Repeat("x", size)))
				framework.Arrange(err)
				request.SetBasicAuth("user", password)
				answer, err := send(f, status.IngressHTTP, request, nil)
				framework.Must(err)
				return answer
			}
			framework.Same("the answer to a body below proxy-body-size", "web", post("upload", 60<<10, ""))
			framework.Same("the answer to a body above proxy-body-size", "413", post("upload", 68<<10, ""))
			framework.Same("the answer to the right password", "web", post("auth", 0, "right"))
			framework.Same("the answer to a wrong password", "401", post("auth", 0, "wrong"))
			Expect(get(ctx, f, status.IngressHTTPS, "https://redirect.example.com/page", trust)).To(Equal("web"), "the answer after the redirect")
		})
}

// serveOverTLS runs a Service that speaks only HTTPS, with the Secret "certificate", and has its name at the path /name.
func serveOverTLS(ctx context.Context, f *framework.Framework, name string) {
	GinkgoHelper()
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}
	spec := framework.PodSpec("files", framework.DataDir)
	framework.WithVolume(corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: "certificate"}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "name", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}}},
	}}})(&spec)
	_, err := f.API.CoreV1().Pods(f.Namespace(ctx)).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	framework.Must(err)
	f.Expose(ctx, name, corev1.ServiceTypeClusterIP, 80)
	framework.Must(e2epod.WaitTimeoutForPodReadyInNamespace(ctx, f.API, name, f.Namespace(ctx), f.Timeouts.Workload))
}

func ownClass(f *framework.Framework) {
	It("ingress/own-class: The user's own IngressClass nginx is left as it is, and its Ingresses are left to the user's controller.",
		f.Promise(promise.Needs(tool.IngressAddon, tool.NginxIngress)),
		func(ctx context.Context) {
			f.Start(ctx, tool.StartOptions{})
			f.Serve(ctx, 1, "web")
			class := create(ctx, f, "", "ingressclasses",
				`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: example.com/own}}`)
			annotated{name: "named"}.create(ctx, f)
			create(ctx, f, f.Namespace(ctx), "ingresses", `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: legacy, annotations: {kubernetes.io/ingress.class: nginx}}
spec: {rules: [{host: legacy.example.com, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}`)

			enable(ctx, f)
			class.expectKept(ctx)
			routeToWeb(ctx, f)
			expectWeb(ctx, f)
			address := f.Status(ctx).IngressHTTP
			Consistently(ctx, func(g Gomega) {
				for _, url := range []string{"http://named.example.com/", "http://legacy.example.com/"} {
					g.Expect(get(ctx, f, address, url, nil)).To(Equal("404"), "the addon's answer to %s", url)
				}
			}).WithTimeout(f.Timeouts.Quiet).Should(Succeed())

			By("disabling ingress")
			framework.Must(f.Tool.DisableIngress(ctx))
			class.expectKept(ctx)
		})
}

func warnings(f *framework.Framework) {
	It("ingress/warnings: An Ingress whose class nobody serves, or with an annotation that is not honoured, gets a warning event that names it. A sound one gets none.",
		f.Promise(promise.Needs(tool.IngressAddon, tool.NginxIngress, tool.IngressWarnings)),
		func(ctx context.Context) {
			warned := func(name string) (text string) {
				events, err := f.API.CoreV1().Events(f.Namespace(ctx)).List(ctx, metav1.ListOptions{
					FieldSelector: "type=Warning,involvedObject.kind=Ingress,involvedObject.name=" + name,
				})
				framework.Must(err)
				for _, event := range events.Items {
					text += event.Message + "\n"
				}
				return text
			}
			expectWarning := func(name, cause string) {
				GinkgoHelper()
				Eventually(ctx, func() string { return warned(name) }).WithTimeout(f.Timeouts.Propagation).
					Should(ContainSubstring(cause), "the warnings of the Ingress %s", name)
				if f.Has(extras.OwnCommands) {
					out, _ := f.Command(ctx, "logs", "--problems")
					Expect(out).To(MatchRegexp("/"+name+": .*"+cause), "the problems that the tool shows")
				}
			}
			f.Start(ctx, tool.StartOptions{})
			annotated{name: "early"}.create(ctx, f)
			expectWarning("early", "nginx")
			if f.Has(extras.OwnCommands) {
				out, _ := f.Command(ctx, "logs", "--problems")
				Expect(out).To(MatchRegexp(`/early: .*"web" does not exist`), "the problems that the tool shows")
			}

			f.Serve(ctx, 1, "web")
			enable(ctx, f)
			annotated{name: "sound", path: "/app/(.*)", annotations: map[string]string{"rewrite-target": "/$1", "proxy-body-size": "8m"}}.create(ctx, f)
			annotated{name: "stray", class: "nobody"}.create(ctx, f)
			annotated{name: "unknown", annotations: map[string]string{"no-such-thing": "true"}}.create(ctx, f)
			annotated{name: "malformed", annotations: map[string]string{"proxy-body-size": "8 megabytes"}}.create(ctx, f)
			expectWarning("stray", "nobody")
			expectWarning("unknown", "no-such-thing")
			expectWarning("malformed", "proxy-body-size")
			Expect(warned("sound")).To(BeEmpty(), "the warnings of a sound Ingress")
			if f.Has(extras.OwnCommands) {
				out, _ := f.Command(ctx, "logs", "--problems")
				Expect(out).NotTo(MatchRegexp("/(early|sound):"), "the problems that the tool shows")
			}
		})
}
