package minikube

import (
	"testing"

	"github.com/drydock/drydock/conformance/tool"
)

func TestStateOfOneNodeOrSeveral(t *testing.T) {
	const (
		up     = `{"Name":"a","Host":"Running","Kubelet":"Running","APIServer":"Running","Worker":false}`
		worker = `{"Name":"b","Host":"Running","Kubelet":"Running","APIServer":"Irrelevant","Worker":true}`
		down   = `{"Name":"c","Host":"Stopped","Kubelet":"Stopped","APIServer":"Stopped","Worker":false}`
		noAPI  = `{"Name":"a","Host":"Running","Kubelet":"Running","APIServer":"Stopped","Worker":false}`
	)
	for out, want := range map[string]tool.State{
		up + "\n": tool.Running, "[" + up + "," + worker + "]": tool.Running, down: tool.Stopped,
		"[" + up + "," + down + "]": "Degraded", noAPI: "Degraded", "[]": "", "* Profile not found": "",
	} {
		if _, got, err := readNodes(out); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", out, got, err)
		}
	}
}
