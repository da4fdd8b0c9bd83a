package config

import (
	"bytes"
	"cmp"
	_ "embed" // For the schema.
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/drydock/drydock/internal/fault"
	"github.com/drydock/drydock/internal/textfile"
	"github.com/drydock/drydock/lifecycle/spec"
)

// Schema is the JSON Schema of drydock.yaml. Read also validates a file's keys and types against it.
//
//go:embed schema.json
var Schema string

// maxBytes limits the size of drydock.yaml. It leaves room to inline the maximum number of component files.
const maxBytes = 2 * spec.MaxFiles * spec.MaxFileBytes

// Read returns a file's settings, with relative paths resolved against the file's directory.
func Read(path string) (Settings, error) {
	content, err := textfile.Read(path, maxBytes)
	if err != nil {
		return Settings{}, fault.New(fault.BadInput, "cannot read %s: %w", path, err).Advise("'drydock config show' prints such a file.")
	}
	settings, err := parse(content)
	if err != nil {
		_, advice := fault.Explain(err)
		return settings, fault.New(fault.BadInput, "%s: %w", path, err).Advise("%s", cmp.Or(advice, "'drydock config schema' describes the file."))
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return settings, err
	}
	err = settings.ResolvePaths(dir)
	return settings, err
}

func parse(content []byte) (settings Settings, err error) {
	root, err := onlyDocument(content)
	if err != nil {
		return settings, err
	}
	// The version is checked first, because a later format may have keys that this schema rejects.
	var header struct{ Version int }
	if root.Decode(&header) == nil && header.Version > Version {
		return settings, fault.New(fault.BadInput, "it is format %d, and this drydock reads format %d", header.Version, Version).Advise("Upgrade drydock.")
	}
	var top schema
	if err := json.Unmarshal([]byte(Schema), &top); err != nil {
		return settings, err
	}
	if err := top.check(root, "the file"); err != nil {
		return settings, err
	}
	if err := root.Decode(&settings); err != nil {
		return settings, err
	}
	if settings.Version != Version {
		return settings, fault.New(fault.BadInput, "it has no version key").Advise("Begin it with 'version: %d'.", Version)
	}
	return settings, nil
}

func onlyDocument(content []byte) (root *yaml.Node, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fault.New(fault.BadInput, "it is empty").Advise("Begin it with 'version: %d'.", Version)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fault.New(fault.BadInput, "%w", err).Advise("Indent with spaces, and put text that has ': ' or begins with punctuation in quotes.")
		case isNull(document.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins, and a file describes one cluster", document.Content[0].Line)
		default:
			root = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
