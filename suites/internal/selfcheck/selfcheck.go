// Package selfcheck shows that the specs can fail. It wraps a healthy tool in
// saboteurs, which use only what any user of the tool could.
package selfcheck

import (
	"context"
	"regexp"
	"slices"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/suites/internal/framework"
)

type sabotage struct {
	name, does string
	// caughtBy is the ID of the promise that must fail, with a message that matches says.
	caughtBy, says string
	needs          []tool.Feature
	wrap           func(saboteur) tool.Tool
}

func sabotages() []sabotage {
	return []sabotage{{
		name: "lost-key", does: "loses the SSH key at stop",
		caughtBy: "stopstart/ssh", says: `cannot log in to \S+ with the cluster's first SSH key: .*unable to authenticate`,
		wrap: func(s saboteur) tool.Tool { return &keyLoser{saboteur: s} },
	}, {
		name: "swapped-identity", does: "gives the control plane a worker's kubelet identity",
		caughtBy: "multinode/identity", says: `(?s)who \S+ is, by the API and by the machine itself.*KubeletName`,
		wrap: func(s saboteur) tool.Tool { return identitySwapper{s} },
	}, {
		name: "dropped-options", does: "drops options on an existing cluster",
		caughtBy: "extraconfig/existing", says: `(?s)the options in effect on \S+ after a start that changed.*MaxPods`,
		wrap: func(s saboteur) tool.Tool { return optionDropper{s} },
	}, {
		name: "forgotten-phases", does: "forgets skip-phases at the second start",
		caughtBy: "extraconfig/skip-phases", says: `kube-proxy DaemonSets after a restart`, needs: []tool.Feature{tool.UnsetExtraConfig},
		wrap: func(s saboteur) tool.Tool { return phaseForgetter{s} },
	}, {
		name: "user-ssh-config", does: "goes through the user's ssh_config",
		caughtBy: "sshconfig/isolated", says: `went through the user's ssh_config`,
		wrap: func(s saboteur) tool.Tool { return plainSSHUser{s} },
	}, {
		name: "false-ingress", does: "reports ingress enabled when it is not",
		caughtBy: "ingress/routes", says: `says that ingress is enabled, and no controller answers`,
		wrap: func(s saboteur) tool.Tool { return &ingressFaker{saboteur: s} },
	}, {
		name: "no-cause", does: "times out without a cause",
		caughtBy: "ingress/cause-image", says: `did not name the cause`,
		wrap: func(s saboteur) tool.Tool { return causeHider{s} },
	}, {
		name: "recreated", does: "silently recreates the cluster",
		caughtBy: "stopstart/data", says: `data was lost`,
		wrap: func(s saboteur) tool.Tool { return recreator{s} },
	}}
}

// Promises returns, for each saboteur, a spec that passes if it is caught and the promise that must catch it.
func Promises(all []framework.Promise) []framework.Promise {
	var promises []framework.Promise
	for _, s := range sabotages() {
		plain := all[slices.IndexFunc(all, func(p framework.Promise) bool { return p.ID == s.caughtBy })]
		promises = append(promises, plain, framework.Promise{
			ID: "selfcheck/" + s.name, Level: plain.Level, Needs: slices.Concat(plain.Needs, s.needs), MustFail: regexp.MustCompile(s.says),
			Text: "A tool that " + s.does + " fails " + s.caughtBy + ", with a message that points at the fault.",
			Check: func(ctx context.Context, f *framework.Framework) {
				f.Tool = s.wrap(saboteur{f.Tool, f.Sandbox})
				plain.Check(ctx, f)
			},
		})
	}
	return promises
}
