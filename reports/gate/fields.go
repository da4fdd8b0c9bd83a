package gate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields reads one YAML mapping key by key, because the decoder's own errors name Go types and not keys.
// It keeps the first error, so that the caller checks once.
type fields struct {
	node   *yaml.Node
	what   string
	values map[string]yaml.Node
	err    error
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return resolve(node).ShortTag() == "!!null" }

// readFields reads a mapping that may have the given keys. what names it in errors, as in "a run".
func readFields(node *yaml.Node, what string, keys ...string) *fields {
	f := &fields{node: resolve(node), what: what}
	if f.node.Kind != yaml.MappingNode || f.node.Decode(&f.values) != nil {
		f.err = fmt.Errorf("line %d: %s must be a mapping with the keys %s", node.Line, what, strings.Join(keys, ", "))
		seen := map[string]bool{}
		for i := 0; f.node.Kind == yaml.MappingNode && i < len(f.node.Content); i += 2 {
			key := f.node.Content[i]
			if seen[key.Value] {
				f.err = fmt.Errorf("line %d: %q is given twice", key.Line, key.Value)
				break
			}
			seen[key.Value] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		f.check(slices.Contains(keys, key), key, fmt.Sprintf("is not a key of %s, whose keys are %s", what, strings.Join(keys, ", ")))
	}
	return f
}

// line returns the line of a key. One that a merge key brought in has its value's line.
func (f *fields) line(key string) int {
	for i := 0; i < len(f.node.Content); i += 2 {
		if f.node.Content[i].Value == key {
			return f.node.Content[i].Line
		}
	}
	return f.values[key].Line
}

// check records the problem unless ok. The problem continues a sentence that begins with the key.
func (f *fields) check(ok bool, key, problem string) {
	if !ok && f.err == nil {
		f.err = fmt.Errorf("line %d: %q %s", f.line(key), key, problem)
	}
}

// value returns nil if the key is absent or has no value.
func (f *fields) value(key string) *yaml.Node {
	node, given := f.values[key]
	if !given || isNull(&node) {
		return nil
	}
	return resolve(&node)
}

func (f *fields) require(keys ...string) {
	for _, key := range keys {
		node := f.value(key)
		if f.err == nil && (node == nil || (node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == "")) {
			f.err = fmt.Errorf("line %d: %s needs a value for %q", max(f.node.Line, f.line(key)), f.what, key)
		}
	}
}

func (f *fields) text(key string) string {
	node := f.value(key)
	if node == nil {
		return ""
	}
	f.check(node.Kind == yaml.ScalarNode, key, "must be text; put it in quotes if it has a bracket or a colon")
	return node.Value
}

func (f *fields) boolean(key string) (value bool) {
	if node := f.value(key); node != nil {
		f.check(node.Decode(&value) == nil, key, "must be true or false")
	}
	return value
}

// number does not use the decoder, which would turn 1.5 into 1.
func (f *fields) number(key string, otherwise int) int {
	node := f.value(key)
	if node == nil {
		return otherwise
	}
	value, err := strconv.Atoi(node.Value)
	f.check(err == nil && value >= 1, key, "must be a whole number of at least 1")
	return value
}

// list returns the items that are not empty.
func (f *fields) list(key string) []*yaml.Node {
	node := f.value(key)
	if node == nil {
		return nil
	}
	if f.check(node.Kind == yaml.SequenceNode, key, `must be a list, with "- " before each item`); f.err != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(node.Content), isNull)
}
