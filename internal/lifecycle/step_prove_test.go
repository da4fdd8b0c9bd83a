package lifecycle

import (
	"testing"

	"github.com/drydock/drydock/internal/lifecycle/internal/node"
	"github.com/drydock/drydock/internal/lifecycle/internal/store"
	"github.com/drydock/drydock/internal/lifecycle/spec"
)

func TestAProofThatWasCutShortIsStillDue(t *testing.T) {
	for name, change := range map[string]func(*run){
		"":          func(*run) {},
		"a release": func(r *run) { r.state.Spec.KubernetesVersion = "v2" },
		"a file":    func(r *run) { r.state.Spec.Files = []spec.File{{Name: "policy", Content: []byte("new")}} },
		"a repair": func(r *run) {
			r.noteChange(true)
			r.rolling.Store(true) // So that no probe is sent.
			r.sendProbesAhead(t.Context())
		},
	} {
		n, conn := stubNode(t)
		c := &cluster{state: store.State{Spec: spec.Default("any", "v1")}}
		conn.files[provenPath] = c.claim()
		change(&run{cluster: c, nodes: []*node.Node{n}})
		proven, err := (&run{cluster: c}).proven(t.Context(), n)
		if err != nil || proven != (name == "") || len(conn.files[provenPath]) == 0 {
			t.Errorf("after %q, proven is %t with the note %q (%v)", name, proven, conn.files[provenPath], err)
		}
	}
}
