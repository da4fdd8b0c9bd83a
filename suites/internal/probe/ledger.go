package probe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/conformance/tool"
)

const ledgerLabel = "conformance-ledger"

// Ledger holds every write that the API has acknowledged.
type Ledger struct {
	mu      sync.Mutex
	written map[string]types.UID
}

// Write stores a ConfigMap.
func (l *Ledger) Write(ctx context.Context, api kubernetes.Interface) error {
	made, err := api.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "ledger-", Labels: map[string]string{ledgerLabel: ""}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written == nil {
		l.written = map[string]types.UID{}
	}
	l.written[made.Name] = made.UID
	return nil
}

// KeepWriting writes in the background whenever the API in the sandbox's kubeconfig is reachable, until stop is called.
func (l *Ledger) KeepWriting(ctx context.Context, sandbox *tool.Sandbox, pause, timeout time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var writer sync.WaitGroup
	writer.Go(func() {
		var client Client
		for ctx.Err() == nil {
			if client.API == nil {
				client, _ = Connect(sandbox, timeout) // There is no kubeconfig until the first start has written it.
			}
			request, done := context.WithTimeout(ctx, timeout)
			if client.API != nil && l.Write(request, client.API) != nil {
				client = Client{}
			}
			done()
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
	return func() { cancel(); writer.Wait() }
}

// Mark returns a function that forgets every later write, for use after a snapshot restore has undone them.
func (l *Ledger) Mark() (rewind func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	then := maps.Clone(l.written)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.written = maps.Clone(then)
	}
}

// Len returns the number of writes so far.
func (l *Ledger) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.written)
}

// Kept returns an error if the API has lost any acknowledged write.
func (l *Ledger) Kept(ctx context.Context, api kubernetes.Interface) error {
	l.mu.Lock()
	missing := maps.Clone(l.written)
	l.mu.Unlock()
	total := len(missing)
	list, err := api.CoreV1().ConfigMaps(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: ledgerLabel})
	if err != nil {
		return err
	}
	for _, object := range list.Items {
		if missing[object.Name] == object.UID {
			delete(missing, object.Name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("data was lost: %d of %d acknowledged writes are gone, among them the ConfigMap %s", len(missing), total, slices.Sorted(maps.Keys(missing))[0])
	}
	return nil
}
