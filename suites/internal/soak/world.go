package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/suites/follow"
	"github.com/drydock/drydock/internal/suites/harness"
	"github.com/drydock/drydock/internal/suites/mishap"
	"github.com/drydock/drydock/internal/suites/soak/model"
	"github.com/drydock/drydock/internal/suites/witness"
)

// world is a real cluster.
type world struct {
	tool.Tool
	lab    *harness.Lab
	ledger witness.Ledger
	kills  int
	// era is the one last written or seen, and eras holds the way back to each one's writes.
	era  string
	eras map[string]func()
	// port is the host's, once one was shared.
	port int
}

func (w *world) run(ctx context.Context, steps []model.Step, announce func(int)) (int, error) {
	defer w.ledger.KeepWriting(ctx, w.lab.Sandbox, w.lab.Timeouts.Poll, w.lab.Timeouts.Request)()
	// A step that hangs is a failure like any other, and must leave time to shrink it.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := w.lab.Timeouts.Spec
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the step took over %s", limit)) })
	defer watchdog.Stop()
	taken, err := model.Run(ctx, w, steps, func(i int) { watchdog.Reset(limit); announce(i) })
	if err != nil {
		err = errors.Join(context.Cause(ctx), err)
	}
	return taken, err
}

func (w *world) Interrupt(ctx context.Context, kill model.Kill, command func(context.Context) error) (bool, error) {
	watch := &follow.Watch{Signal: os.Kill, Delay: kill.Delay, When: func(lines []follow.Line) bool { return len(lines) >= kill.Lines }}
	if err := command(watch.On(ctx)); watch.Signalled.IsZero() {
		return false, err
	}
	w.kills++
	return true, nil
}

func (w *world) CutPower(ctx context.Context, node string) error {
	plug, err := mishap.FindPlug(ctx, w.Tool, w.lab.Features, node)
	if err != nil {
		return err
	}
	return plug.Pull(ctx, w.lab.Timeouts.Workload)
}

func (w *world) Damage(pick int, harm mishap.Harm) error {
	paths, err := mishap.StateFiles(w.lab.Sandbox.StateDir())
	if err == nil && len(paths) > 0 {
		path := paths[pick%len(paths)]
		fmt.Fprintf(w.lab.Sandbox.Transcript, "%s is %s\n\n", path, harm)
		_, err = mishap.Damage(path, harm)
	}
	if err != nil {
		return errors.Join(tool.ErrAdapter, err)
	}
	return nil
}

func (w *world) Observe(ctx context.Context) (seen model.Seen, err error) {
	client, err := witness.Connect(w.lab.Sandbox, w.lab.Timeouts.Request)
	if err != nil {
		return seen, err
	}
	if err := w.followEra(ctx, client.API); err != nil {
		return seen, err
	}
	// One write of its own, so that no step goes without.
	if err := errors.Join(w.ledger.Write(ctx, client.API), w.ledger.Kept(ctx, client.API)); err != nil {
		return seen, err
	}
	status, err := w.Status(ctx)
	if err != nil {
		return seen, err
	}
	seen = model.Seen{Nodes: map[string]string{}, Options: map[string]string{}, Era: w.era}
	if seen.Shared, err = w.shared(ctx, status.Nodes); err != nil {
		return seen, err
	}
	for _, node := range status.Nodes {
		object, err := client.API.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
		if err != nil {
			return seen, fmt.Errorf("the tool lists the node %s: %w", node.Name, err)
		}
		machineID, err := w.readNode(ctx, node.Name, seen.Options)
		if err != nil {
			return seen, err
		}
		seen.Nodes[node.Name] = fmt.Sprint(object.UID, " ", harness.Address(*object), " ", object.Spec.PodCIDR, " ", object.Status.NodeInfo.MachineID, " ", machineID)
	}
	if seen.Ingress = status.IngressHTTP != ""; seen.Ingress {
		if _, err := witness.Get(ctx, status.IngressHTTP, w.lab.Timeouts.Request); err != nil {
			return seen, fmt.Errorf("ingress is enabled, and does not answer: %w", err)
		}
	}
	classes, err := client.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err == nil && !seen.Ingress && len(classes.Items) > 0 {
		err = fmt.Errorf("ingress is disabled, and the IngressClass %s is there", classes.Items[0].Name)
	}
	if err := errors.Join(err, w.LoadImage(ctx, w.lab.Workload)); err != nil {
		return seen, err
	}
	return seen, witness.Usable(ctx, client.API, len(status.Nodes), w.lab.Timeouts.Workload)
}

// readNode adds the options that the node's processes run with. Where nodes differ, a value shows both.
func (w *world) readNode(ctx context.Context, node string, options map[string]string) (machineID string, err error) {
	out, err := w.Exec(ctx, node, `cat /etc/machine-id; for pid in $(pgrep -x 'etcd|kube-(apiserver|controller|scheduler)|kubelet'); do tr '\0' ' ' </proc/$pid/cmdline; echo; done`)
	machineID, processes, _ := strings.Cut(out, "\n")
	for _, key := range model.OptionKeys() {
		component, flag, _ := strings.Cut(key, ".")
		for line := range strings.Lines(processes) {
			if !regexp.MustCompile(`^\S*\b` + component + ` `).MatchString(line) {
				continue
			}
			value := cmp.Or(harness.Flags(strings.Fields(line)).Last(flag), "the default")
			if other := options[key]; other != "" && other != value {
				value = other + ", but on " + node + " " + value
			}
			options[key] = value
		}
	}
	return machineID, err
}
