// Package registries renders registry mirrors and CA certificates as containerd's hosts.toml files.
package registries

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/drydock/drydock/fixtures/nodeimage"
	"github.com/drydock/drydock/lifecycle/spec"
)

type hosts struct {
	// CA applies to the upstream registry, as opposed to its mirrors.
	CA   string          `toml:"ca,omitempty"`
	Host map[string]host `toml:"host,omitempty"`
}

type host struct {
	Capabilities []string `toml:"capabilities"`
	CA           string   `toml:"ca,omitempty"`
}

// Files returns the files that belong in nodeimage.RegistriesDir, by relative path. containerd rereads them at each
// pull.
func Files(s spec.Spec) (map[string][]byte, error) {
	files, configs := map[string][]byte{}, map[string]hosts{}
	var ca string
	if s.RegistryCA != "" {
		ca, files["ca.pem"] = nodeimage.RegistriesDir+"/ca.pem", []byte(s.RegistryCA)
		configs["_default"] = hosts{CA: ca}
	}
	for _, mirror := range s.Mirrors {
		configs[mirror.Registry] = hosts{CA: ca, Host: map[string]host{mirror.URL: {Capabilities: []string{"pull", "resolve"}, CA: ca}}}
	}
	for registry, config := range configs {
		content, err := toml.Marshal(config)
		if err != nil {
			return nil, err
		}
		files[registry+"/hosts.toml"] = content
	}
	return files, nil
}
