package gate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/drydock/drydock/reports"
)

// Update returns the baseline's file with every run, and every promise that passed, added. It
// removes nothing and keeps the comments, so a partial or a bad run cannot lower the bar.
func (b Baseline) Update(runs []reports.Run) ([]byte, error) {
	source := b.source
	if source == nil {
		source = fmt.Appendf(nil, "runs: []\n# Last, so that a file that was cut short is noticed.\nversion: %d\n", Version)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return nil, err
	}
	list := sequence(document.Content[0], "runs")
	// Load passes over an empty item, and the indexes here must be those of b.Runs.
	list.Content = slices.DeleteFunc(list.Content, isNull)
	entries := slices.Clone(b.Runs)
	for _, run := range runs {
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key == keyOf(run) })
		if i < 0 {
			entry, node := Entry{Key: keyOf(run), Required: new(run.StandIn == "")}, &yaml.Node{}
			if err := node.Encode(entry); err != nil {
				return nil, err
			}
			i, entries, list.Content = len(entries), append(entries, entry), append(list.Content, node)
		}
		for _, result := range run.Results {
			if result.Outcome != reports.Passed || slices.Contains(entries[i].MustPass, result.ID) {
				continue
			}
			if list.Content[i].Kind != yaml.MappingNode {
				return nil, fmt.Errorf("%s is an alias", entries[i].Key)
			}
			mustPass := sequence(list.Content[i], "mustPass")
			// A new list overrides one that a merge key brought in, so it starts with the same IDs.
			if len(mustPass.Content) == 0 {
				for _, id := range entries[i].MustPass {
					insert(mustPass, id)
				}
			}
			entries[i].MustPass = append(slices.Clip(entries[i].MustPass), result.ID)
			insert(mustPass, result.ID)
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// sequence returns the list under a key, with an item on each line. A list that is an alias becomes a copy.
func sequence(mapping *yaml.Node, key string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		switch value := mapping.Content[i+1]; value.Kind {
		case yaml.SequenceNode:
			list, value.Style = value, 0
		case yaml.AliasNode:
			list.Content = slices.Clone(value.Alias.Content)
		}
		mapping.Content[i+1] = list
		return list
	}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, list)
	return list
}

// insert keeps a sorted list sorted.
func insert(list *yaml.Node, value string) {
	at := slices.IndexFunc(list.Content, func(n *yaml.Node) bool { return n.Value > value })
	if at < 0 {
		at = len(list.Content)
	}
	list.Content = slices.Insert(list.Content, at, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value})
}
