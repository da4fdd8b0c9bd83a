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
	"github.com/drydock/drydock/internal/filedamage"
	"github.com/drydock/drydock/internal/procwatch"
	"github.com/drydock/drydock/internal/soakmodel"
	"github.com/drydock/drydock/suites/internal/faults"
	"github.com/drydock/drydock/suites/internal/framework"
	"github.com/drydock/drydock/suites/internal/probe"
)

// fullRateSteps is the length of the longest soak that writes in the background at every polling interval.
const fullRateSteps = 500

// world implements soakmodel.World on a real cluster.
type world struct {
	tool.Tool
	f      *framework.Framework
	ledger probe.Ledger
	kills  int
	// era is the marker that was last written or seen. eras maps each marker to a function that rewinds the ledger to it.
	era  string
	eras map[string]func()
	// port is the forwarded port on the host, or 0 before the first Share.
	port int
}

func (w *world) run(ctx context.Context, steps []soakmodel.Step, announce func(int)) (int, error) {
	// Every step lists all writes in one request, so a longer soak writes less often, and makes no more in all.
	pause := w.f.Timeouts.Poll * time.Duration(max(len(steps), fullRateSteps)) / fullRateSteps
	defer w.ledger.KeepWriting(ctx, w.f.Sandbox, pause, w.f.Timeouts.Request)()
	// A step that hangs is a failure like any other, and must leave time to shrink it.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := w.f.Timeouts.Spec
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the step took over %s", limit)) })
	defer watchdog.Stop()
	taken, err := soakmodel.Run(ctx, w, steps, func(i int) { watchdog.Reset(limit); announce(i) })
	if err != nil {
		err = errors.Join(context.Cause(ctx), err)
	}
	return taken, err
}

func (w *world) Interrupt(ctx context.Context, kill soakmodel.Kill, command func(context.Context) error) (bool, error) {
	watch := &procwatch.Watch{Signal: os.Kill, Delay: kill.Delay, When: func(lines []procwatch.Line) bool { return len(lines) >= kill.Lines }}
	if err := command(watch.On(ctx)); watch.Signalled.IsZero() {
		return false, err
	}
	w.kills++
	return true, nil
}

func (w *world) CutPower(ctx context.Context, node string) error {
	powerSwitch, err := faults.FindPowerSwitch(ctx, w.Tool, w.f.Features, node)
	if err != nil {
		return err
	}
	return powerSwitch.Cut(ctx, w.f.Timeouts.Workload)
}

func (w *world) Damage(pick int, harm filedamage.Harm) error {
	paths, err := filedamage.StateFiles(w.f.Sandbox.StateDir())
	if err == nil && len(paths) > 0 {
		path := paths[pick%len(paths)]
		fmt.Fprintf(w.f.Sandbox.Transcript, "%s is %s\n\n", path, harm)
		_, err = filedamage.Damage(path, harm)
	}
	if err != nil {
		return errors.Join(tool.ErrAdapter, err)
	}
	return nil
}

func (w *world) Observe(ctx context.Context) (seen soakmodel.Seen, err error) {
	client, err := probe.Connect(w.f.Sandbox, w.f.Timeouts.Request)
	if err != nil {
		return seen, err
	}
	if err := w.followEra(ctx, client.API); err != nil {
		return seen, err
	}
	// One write is made here, so that every step is followed by at least one.
	if err := errors.Join(w.ledger.Write(ctx, client.API), w.ledger.Kept(ctx, client.API)); err != nil {
		return seen, err
	}
	status, err := w.Status(ctx)
	if err != nil {
		return seen, err
	}
	seen = soakmodel.Seen{Nodes: map[string]string{}, Options: map[string]string{}, Era: w.era}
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
		seen.Nodes[node.Name] = fmt.Sprint(object.UID, " ", framework.Address(*object), " ", object.Spec.PodCIDR, " ", object.Status.NodeInfo.MachineID, " ", machineID)
	}
	if seen.Ingress = status.IngressHTTP != ""; seen.Ingress {
		if _, err := probe.Get(ctx, status.IngressHTTP, w.f.Timeouts.Request); err != nil {
			return seen, fmt.Errorf("ingress is enabled, and does not answer: %w", err)
		}
	}
	classes, err := client.API.NetworkingV1().IngressClasses().List(ctx, metav1.ListOptions{})
	if err == nil && !seen.Ingress && len(classes.Items) > 0 {
		err = fmt.Errorf("ingress is disabled, and the IngressClass %s is there", classes.Items[0].Name)
	}
	if err := errors.Join(err, w.LoadImage(ctx, w.f.Workload)); err != nil {
		return seen, err
	}
	return seen, probe.Usable(ctx, client.API, len(status.Nodes), w.f.Timeouts.Workload)
}

// readNode adds the options that the node's processes run with. Where nodes differ, a value shows both.
func (w *world) readNode(ctx context.Context, node string, options map[string]string) (machineID string, err error) {
	out, err := w.Exec(ctx, node, `cat /etc/machine-id; for pid in $(pgrep -x 'etcd|kube-(apiserver|controller|scheduler)|kubelet'); do tr '\0' ' ' </proc/$pid/cmdline; echo; done`)
	machineID, processes, _ := strings.Cut(out, "\n")
	for _, key := range soakmodel.OptionKeys() {
		component, flag, _ := strings.Cut(key, ".")
		for line := range strings.Lines(processes) {
			if !regexp.MustCompile(`^\S*\b` + component + ` `).MatchString(line) {
				continue
			}
			value := cmp.Or(framework.Flags(strings.Fields(line)).Last(flag), "the default")
			if other := options[key]; other != "" && other != value {
				value = other + ", but on " + node + " " + value
			}
			options[key] = value
		}
	}
	return machineID, err
}
