//go:build contract

package container_test

import (
	"testing"

	"github.com/drydock/drydock/internal/drivers/container"
	"github.com/drydock/drydock/internal/drivers/drivertest"
)

func TestContractDocker(t *testing.T) {
	drivertest.Run(t, &container.Driver{Engine: container.Docker()})
}
func TestContractPodman(t *testing.T) {
	drivertest.Run(t, &container.Driver{Engine: container.Podman()})
}
