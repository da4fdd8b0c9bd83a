package shutdown

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/drydock/drydock/internal/shell"
)

// runHook runs the container's preStop hook, if it has one, until the context's deadline.
func (p *pod) runHook(ctx context.Context, c *cri.Container) error {
	var hook corev1.LifecycleHandler
	if c.Annotations[preStopKey] == "" || p.grace == 0 {
		return nil
	}
	if err := json.Unmarshal([]byte(c.Annotations[preStopKey]), &hook); err != nil {
		return err
	}
	switch {
	case hook.Exec != nil:
		response, err := p.host.runtime.ExecSync(ctx, &cri.ExecSyncRequest{ContainerId: c.Id, Cmd: hook.Exec.Command})
		if err == nil && response.ExitCode != 0 {
			return fmt.Errorf("exit status %d: %s", response.ExitCode, shell.Tail(string(response.Stderr), 3))
		}
		return err
	case hook.HTTPGet != nil:
		return p.get(ctx, c, *hook.HTTPGet)
	case hook.Sleep != nil:
		select {
		case <-time.After(time.Duration(hook.Sleep.Seconds) * time.Second):
		case <-ctx.Done():
		}
	}
	return nil
}

// get makes the request from the node. As for the kubelet, any status will do, and no certificate is checked.
func (p *pod) get(ctx context.Context, c *cri.Container, action corev1.HTTPGetAction) error {
	status, err := p.host.runtime.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: p.sandbox.Id})
	if err != nil {
		return err
	}
	port, err := resolvePort(c, action.Port)
	if err != nil {
		return err
	}
	target, err := url.Parse(action.Path)
	if err != nil {
		target = &url.URL{Path: action.Path}
	}
	target.Scheme = strings.ToLower(string(cmp.Or(action.Scheme, corev1.URISchemeHTTP)))
	// A pod in the node's network has no address of its own.
	target.Host = net.JoinHostPort(cmp.Or(action.Host, status.GetStatus().GetNetwork().GetIp(), p.host.address), strconv.Itoa(port))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	for _, header := range action.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	transport := &http.Transport{DialContext: p.host.dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	// A handler may send its headers before it has done its work.
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func resolvePort(c *cri.Container, port intstr.IntOrString) (int, error) {
	var named []corev1.ContainerPort
	_ = json.Unmarshal([]byte(c.Annotations[portsKey]), &named) // A container with no port has no annotation.
	for _, candidate := range named {
		if port.Type == intstr.String && candidate.Name == port.StrVal {
			return int(candidate.ContainerPort), nil
		}
	}
	if number := port.IntValue(); number > 0 {
		return number, nil
	}
	return 0, fmt.Errorf("the container has no port %q", port.String())
}
