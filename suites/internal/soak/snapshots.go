package soak

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/suites/internal/probe"
)

const eraKey = "era"

func (w *world) NewEra(ctx context.Context) (string, error) {
	client, err := probe.Connect(w.f.Sandbox, w.f.Timeouts.Request)
	if err != nil {
		return "", err
	}
	if w.eras == nil {
		w.eras = map[string]func(){}
	}
	w.era = fmt.Sprint("era-", len(w.eras))
	w.eras[w.era] = w.ledger.Mark()
	_, err = client.API.CoreV1().ConfigMaps(metav1.NamespaceDefault).Apply(ctx,
		coreapply.ConfigMap(eraKey, metav1.NamespaceDefault).WithData(map[string]string{eraKey: w.era}), metav1.ApplyOptions{FieldManager: "soak"})
	return w.era, err
}

// followEra reads the marker that NewEra wrote. If a restore has changed it, the ledger is
// rewound to match. The model decides whether the restore was right.
func (w *world) followEra(ctx context.Context, api kubernetes.Interface) error {
	object, err := api.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, eraKey, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if era := object.Data[eraKey]; era != w.era {
		if w.era = era; w.eras[era] != nil {
			w.eras[era]()
		}
	}
	return nil
}
