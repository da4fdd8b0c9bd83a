//go:build contract

package none_test

import (
	"testing"

	"github.com/drydock/drydock/drivers/drivertest"
	"github.com/drydock/drydock/drivers/none"
)

func TestContract(t *testing.T) { drivertest.RunExisting(t, none.Transport{}) }
