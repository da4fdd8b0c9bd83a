package converge

import (
	"errors"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/instancetest"
	"github.com/drydock/drydock/lifecycle/internal/kubeadm"
)

func TestAWorkerWhoseKubeletFailsGetsTheCAAgain(t *testing.T) {
	const caPath = "/etc/kubernetes/pki/ca.crt"
	n, conn := instancetest.Node(t)
	conn.Files[caPath], conn.Outcome = []byte("damaged"), errors.New("it does not start")
	c := instancetest.Cluster(t, drivers.Status{})
	if err := startWorker(t.Context(), c, c.View(nil, nil), kubeadm.Trust{}, n, false); !errors.Is(err, conn.Outcome) || string(conn.Files[caPath]) == "damaged" {
		t.Errorf("ca.crt is %q (%v)", conn.Files[caPath], err)
	}
}
