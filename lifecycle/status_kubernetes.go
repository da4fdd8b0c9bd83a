package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/diagnose"
)

// observeKubernetes marks the nodes that are Ready and returns what is wrong.
func (c *cluster) observeKubernetes(ctx context.Context, nodes []NodeStatus) (problems []string) {
	ctx, cancel := context.WithTimeout(ctx, c.slowed(statusTimeout))
	defer cancel()
	objects, err := c.listNodes(ctx)
	if err != nil {
		return []string{"the API server does not answer: " + err.Error()}
	}
	for i := range nodes {
		if nodes[i].State != drivers.Running {
			continue
		}
		if err := c.checkNode(ctx, c.machine(c.state.Spec.Nodes[i]), objects); err != nil {
			problems = append(problems, fmt.Sprintf("node %s is not Ready: %v", nodes[i].Name, err))
		} else {
			nodes[i].Ready = true
		}
	}
	return problems
}

func (c *cluster) listNodes(ctx context.Context) ([]corev1.Node, error) {
	config, err := c.restConfig()
	if err != nil {
		return nil, err
	}
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	var list corev1.NodeList
	// client-go would retry a refused connection for ten seconds.
	err = api.CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Do(ctx).Into(&list)
	return list.Items, err
}

func (c *cluster) checkNode(ctx context.Context, machine drivers.Machine, objects []corev1.Node) error {
	i := slices.IndexFunc(objects, func(n corev1.Node) bool { return n.Name == machine.Name })
	if i < 0 {
		return errors.New("it has not registered")
	}
	if condition := diagnose.Ready(&objects[i]); condition.Status != corev1.ConditionTrue {
		return errors.New(condition.Message)
	}
	// The API goes on calling a node Ready for most of a minute after its kubelet has died.
	conn, err := c.backend.Dial(ctx, machine, uint16(objects[i].Status.DaemonEndpoints.KubeletEndpoint.Port))
	if err != nil {
		return fmt.Errorf("its kubelet does not answer: %w", err)
	}
	return conn.Close()
}
