package lifecycle

import (
	"errors"
	"testing"

	"github.com/drydock/drydock/drivers"
	"github.com/drydock/drydock/lifecycle/internal/node"
)

func TestAWorkerWhoseKubeletFailsGetsTheAuthorityAgain(t *testing.T) {
	const caPath = "/etc/kubernetes/pki/ca.crt"
	n, conn := stubNode(t)
	conn.files[caPath], conn.outcome = []byte("damaged"), errors.New("it does not start")
	r := &run{cluster: stubCluster(t, drivers.Status{}), planes: []*plane{{}}, nodes: []*node.Node{n}, reservations: make([]reservation, 1)}
	if err := r.register(t.Context(), n); !errors.Is(err, conn.outcome) || string(conn.files[caPath]) == "damaged" {
		t.Errorf("ca.crt is %q (%v)", conn.files[caPath], err)
	}
}
