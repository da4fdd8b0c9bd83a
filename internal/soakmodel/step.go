// Package soakmodel generates random operations on a cluster, checks the cluster
// against a model after each, and shrinks a sequence that fails.
package soakmodel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/drydock/drydock/conformance/tool"
	"github.com/drydock/drydock/internal/filedamage"
)

// Action is the kind of a step.
type Action string

// The actions.
const (
	Start           Action = "start"
	Stop            Action = "stop"
	GoodOption      Action = "set good options"
	BadOption       Action = "set a bad option"
	AddNode         Action = "add a node"
	DeleteNode      Action = "delete a node"
	Enable          Action = "enable ingress"
	Disable         Action = "disable ingress"
	AddControlPlane Action = "add a control plane"
	Pause           Action = "pause"
	Save            Action = "save a snapshot"
	Restore         Action = "restore the snapshot"
	Share           Action = "add or remove a port and a mount"
	CutPower        Action = "cut a node's power"
	Damage          Action = "damage a file"
)

// Step is one operation. It is valid at any position in a sequence, so shrinking can drop any of the others.
type Step struct {
	Action Action
	// Options holds COMPONENT.KEY=VALUE. In a BadOption step, the last one is invalid.
	Options []string
	// Pick selects a node or a file, modulo the number that exist when the step runs.
	Pick int
	Harm filedamage.Harm
	Kill *Kill
}

// Kill ends the tool in the middle of a step.
type Kill struct {
	// The kill comes Delay after the tool has printed this many Lines.
	Lines int
	Delay time.Duration
	// Again repeats the command afterwards. Otherwise a plain start follows.
	Again bool
}

func (s Step) String() string {
	words := append([]string{string(s.Action)}, s.Options...)
	if slices.Contains([]Action{DeleteNode, CutPower, Damage}, s.Action) {
		words = append(words, strings.TrimSpace(fmt.Sprintf("#%d %s", s.Pick, s.Harm)))
	}
	text := strings.Join(words, " ")
	if k := s.Kill; k != nil {
		text += fmt.Sprintf(", killed %s after line %d, then %s", k.Delay, k.Lines, map[bool]string{true: "again", false: "start"}[k.Again])
	}
	return text
}

// OptionKeys returns the options that good steps set.
func OptionKeys() []string {
	return []string{
		"apiserver.max-requests-inflight", "controller-manager.terminated-pod-gc-threshold", "scheduler.kube-api-burst",
		"etcd.max-txn-ops", "kubelet.max-pods",
	}
}

// badOptions returns options that a component cannot parse, and options that it rejects only as it starts.
func badOptions() []string {
	return []string{
		"apiserver.no-such-flag=1", "kubelet.max-open-files=many", "apiserver.authorization-mode=Bogus", "controller-manager.controllers=bogus",
		"scheduler.config=/no/such/file", "etcd.auto-compaction-mode=bogus", "kubelet.cpu-manager-policy=bogus",
	}
}

// Draw returns the steps of a seed, for a tool with those features. A longer sequence begins with the shorter.
func Draw(seed int64, count int, features []tool.Feature) []Step {
	actions := []Action{Start, Start, Stop, Stop, Damage, Damage}
	for _, more := range []struct {
		needs   tool.Feature
		actions []Action
	}{
		{tool.ExtraConfig, []Action{GoodOption, GoodOption, GoodOption, BadOption, BadOption}},
		{tool.NodeCommands, []Action{AddNode, AddNode, DeleteNode, DeleteNode}},
		{tool.IngressAddon, []Action{Enable, Disable}},
		{tool.PowerCut, []Action{CutPower, CutPower}},
		{tool.ControlPlanes, []Action{AddControlPlane, AddControlPlane}},
		{tool.Pausing, []Action{Pause}},
		{tool.Snapshots, []Action{Save, Restore, Restore}},
	} {
		if slices.Contains(features, more.needs) {
			actions = append(actions, more.actions...)
		}
	}
	if slices.Contains(features, tool.Mounts) && slices.Contains(features, tool.Ports) {
		actions = append(actions, Share)
	}
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	steps := make([]Step, count)
	for i := range steps {
		steps[i] = draw(random, actions[random.IntN(len(actions))])
	}
	return steps
}

func draw(random *rand.Rand, action Action) Step {
	step := Step{Action: action, Pick: random.IntN(100)}
	switch action {
	case GoodOption, BadOption:
		// Two options are set together, so that a change that is only half applied is noticed.
		for _, i := range random.Perm(len(OptionKeys()))[:2] {
			step.Options = append(step.Options, fmt.Sprint(OptionKeys()[i], "=", 150+random.IntN(100)))
		}
		if action == BadOption {
			step.Options[1] = badOptions()[random.IntN(len(badOptions()))]
		}
	case Damage:
		step.Harm = filedamage.Harms()[random.IntN(len(filedamage.Harms()))]
		return step
	case CutPower:
		return step
	}
	if random.IntN(5) < 2 {
		// The product of two random numbers favours short delays, because most steps of a command are short.
		step.Kill = &Kill{Lines: random.IntN(12), Delay: time.Duration(random.IntN(40)*random.IntN(40)) * time.Millisecond, Again: random.IntN(2) == 0}
		switch action {
		case Stop, Pause: // It may print nothing until it is done.
			step.Kill.Lines = 0
		case Save: // A second save under the same name is refused if the first had finished.
			step.Kill.Again = false
		}
	}
	return step
}
