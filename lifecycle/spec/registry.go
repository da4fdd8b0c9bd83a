package spec

import (
	"crypto/x509"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/drydock/drydock/internal/fault"
)

// MaxMirrors limits the registry mirrors of a cluster.
const MaxMirrors = 64

// DefaultRegistry is assumed for an image or a mirror that names no registry.
const DefaultRegistry = "docker.io"

// Mirror is a server that is tried before the upstream registry when an image is pulled.
type Mirror struct {
	Registry string `json:"registry"`
	URL      string `json:"url"`
}

func (m Mirror) String() string { return m.Registry + "=" + m.URL }

// ParseMirror reads [REGISTRY=]URL.
func ParseMirror(text string) (Mirror, error) {
	registry, address, named := strings.Cut(strings.TrimSpace(text), "=")
	if !named {
		registry, address = DefaultRegistry, registry
	}
	if registry = strings.ToLower(registry); !regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,200}(:\d{1,5})?$`).MatchString(registry) {
		return Mirror{}, fault.New(fault.BadInput, "%q is not a registry", registry).Advise("Write [HOST[:PORT]=]URL.")
	}
	address, err := parseURL("the registry mirror", address)
	return Mirror{Registry: registry, URL: address}, err
}

func parseURL(what, text string) (string, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err == nil && parsed.User != nil:
		return "", fault.New(fault.BadInput, "%s %s contains credentials", what, parsed.Redacted()).Advise("Leave them out: drydock would store and show them.")
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" || strings.ContainsAny(text, "?#"):
		return "", fault.New(fault.BadInput, "%s %q is not a URL", what, text).Advise("Begin it with https:// or http://.")
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}

func (s *Spec) applyRegistries(c Change) (err error) {
	s.Mirrors = slices.DeleteFunc(s.Mirrors, func(m Mirror) bool {
		return slices.ContainsFunc(c.UnsetMirrors, func(registry string) bool { return strings.EqualFold(registry, m.Registry) })
	})
	s.Mirrors, err = upsert(s.Mirrors, c.Mirrors, "registry mirrors", MaxMirrors, ParseMirror, func(m Mirror) string { return "a mirror of " + m.Registry })
	if err != nil {
		return err
	}
	assign(&s.RegistryCA, c.RegistryCA)
	if ca := s.RegistryCA; ca != "" && (!x509.NewCertPool().AppendCertsFromPEM([]byte(ca)) || strings.Contains(ca, "PRIVATE KEY")) {
		return fault.New(fault.BadInput, "the registries' CA must hold PEM certificates, and no key")
	}
	return nil
}
