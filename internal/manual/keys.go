package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// key is a row in the table of drydock.yaml's keys.
type key struct{ Path, Type, Description string }

// schema is the part of JSON Schema that the table shows.
type schema struct {
	Description      string
	Type             typeNames
	Enum             []string
	Minimum, Maximum int
	Items            *schema
	Properties       map[string]schema
}

// typeNames is the value of "type", which is one name or a list of names.
type typeNames []string

func (t *typeNames) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]string)(t))
	}
	*t = typeNames{""}
	return json.Unmarshal(text, &(*t)[0])
}

func readKeys(repository fs.FS) ([]key, error) {
	const file = "lifecycle/config/schema.json"
	source, err := fs.ReadFile(repository, file)
	if err != nil {
		return nil, err
	}
	var root schema
	if err := json.Unmarshal(source, &root); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return root.keys(""), nil
}

// keys lists the properties in alphabetical order, each followed by those nested in it.
func (s schema) keys(prefix string) []key {
	var keys []key
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property, path := s.Properties[name], prefix+name
		keys = append(keys, key{Path: path, Type: property.describeType(), Description: property.Description})
		keys = append(keys, property.keys(path+".")...)
		if property.Items != nil {
			keys = append(keys, property.Items.keys(path+"[].")...)
		}
	}
	return keys
}

func (s schema) describeType() string {
	switch {
	case s.Items != nil:
		return "list of " + s.Items.describeType()
	case s.Enum != nil:
		return "`" + strings.Join(s.Enum, "` or `") + "`"
	case s.Maximum > 0:
		return fmt.Sprintf("integer, %d to %d", s.Minimum, s.Maximum)
	}
	return strings.Join(s.Type, " or ")
}
