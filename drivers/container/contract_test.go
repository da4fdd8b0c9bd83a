//go:build contract

package container_test

import (
	"testing"

	"github.com/drydock/drydock/drivers/container"
	"github.com/drydock/drydock/drivers/drivertest"
)

func TestContractDocker(t *testing.T) {
	drivertest.Run(t, &container.Driver{Engine: container.Docker()})
}
func TestContractPodman(t *testing.T) {
	drivertest.Run(t, &container.Driver{Engine: container.Podman()})
}
