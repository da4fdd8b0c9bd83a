package extraconfig

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	e2epod "k8s.io/kubernetes/test/e2e/framework/pod"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/fixtures/workload"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/promise"
)

// issuer is an OIDC provider that runs in the cluster, and whose key the spec has.
type issuer struct {
	url, ca string
	key     *rsa.PrivateKey
}

func encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

func deployIssuer(ctx context.Context, f *framework.Framework) issuer {
	GinkgoHelper()
	core, namespace, meta := f.API.CoreV1(), f.Namespace(ctx), metav1.ObjectMeta{Name: "issuer", Labels: map[string]string{"app": "issuer"}}
	service, err := core.Services(namespace).Create(ctx, &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		Selector: meta.Labels, Ports: []corev1.ServicePort{{Port: 443, TargetPort: intstr.FromInt32(workload.Port)}},
	}}, metav1.CreateOptions{})
	framework.Must(err)
	certificate, certificateKey, err := cert.GenerateSelfSignedCertKey(service.Spec.ClusterIP, nil, nil)
	framework.Arrange(err)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	framework.Arrange(err)
	made := issuer{url: "https://" + service.Spec.ClusterIP, ca: string(certificate), key: key}
	_, err = core.Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{
		"tls.crt": made.ca, "tls.key": string(certificateKey),
		"openid-configuration": fmt.Sprintf(`{"issuer": %q, "jwks_uri": %q}`, made.url, made.url+"/keys"),
		"keys":                 fmt.Sprintf(`{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes())),
	}}, metav1.CreateOptions{})
	framework.Must(err)
	spec := framework.PodSpec("files", framework.DataDir)
	framework.WithVolume(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: meta.Name}})(&spec)
	_, err = core.Pods(namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{})
	framework.Must(err)
	framework.Must(e2epod.WaitTimeoutForPodReadyInNamespace(ctx, f.API, meta.Name, namespace, f.Timeouts.Workload))
	return made
}

// whoIs presents a token for the audience, and returns the user name that the API server authenticates.
func (i issuer) whoIs(ctx context.Context, f *framework.Framework, audience string) (string, error) {
	claims := fmt.Appendf(nil, `{"iss": %q, "aud": %q, "sub": "developer", "exp": %d}`, i.url, audience, time.Now().Add(time.Hour).Unix())
	signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, err := rsa.SignPKCS1v15(nil, i.key, crypto.SHA256, digest[:])
	framework.Arrange(err)
	config := rest.AnonymousClientConfig(f.Config)
	config.BearerToken = signed + "." + encode(signature)
	api, err := kubernetes.NewForConfig(config)
	framework.Arrange(err)
	review, err := api.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	return review.Status.UserInfo.Username, err
}

func oidc(f *framework.Framework) {
	It("extraconfig/oidc: With an issuer deployed in the cluster first, OIDC options added afterwards make its token authenticate.",
		f.Promise(promise.Needs(tool.ExtraConfig, tool.ComponentFiles, tool.Restart)),
		func(ctx context.Context) {
			const client = "kubectl"
			f.Start(ctx, tool.StartOptions{})
			f.LoadWorkload(ctx)
			By("deploying an issuer")
			provider := deployIssuer(ctx, f)
			Expect(provider.whoIs(ctx, f, client)).Error().To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"), "the token before the options were added")
			expectTaken := func() {
				GinkgoHelper()
				By("presenting its token")
				// The API server asks the issuer for its keys in the background.
				Eventually(ctx, func() (string, error) { return provider.whoIs(ctx, f, client) }).WithTimeout(f.Timeouts.Workload).Should(Equal("oidc:developer"), "the user of the issuer's token")
				Expect(provider.whoIs(ctx, f, "another")).Error().To(MatchError(apierrors.IsUnauthorized, "IsUnauthorized"), "a token for another client")
			}
			f.Start(ctx, tool.StartOptions{File: "issuer.crt=" + f.WriteFile("issuer.crt", provider.ca), ExtraConfig: []string{
				"apiserver.oidc-issuer-url=" + provider.url, "apiserver.oidc-client-id=" + client, "apiserver.oidc-username-prefix=oidc:",
				"apiserver.oidc-ca-file=" + tool.FilesDir + "/issuer.crt",
			}})
			expectTaken()
			f.Restart(ctx)
			expectTaken()
		})
}
