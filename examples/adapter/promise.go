package main

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/drydock/drydock/conformance"
	"github.com/drydock/drydock/conformance/tool"
)

func storageClass(ctx context.Context, cluster conformance.Cluster) error {
	cluster.Start(ctx, tool.StartOptions{})
	cluster.Restart(ctx)
	api, err := kubernetes.NewForConfig(cluster.Config())
	if err != nil {
		return err
	}
	classes, err := api.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err == nil && len(classes.Items) == 0 {
		err = errors.New("there is no StorageClass")
	}
	return err
}
