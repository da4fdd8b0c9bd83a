package kubeconfig

import (
	"context"
	"errors"
	"slices"

	"k8s.io/client-go/tools/clientcmd/api"
)

// Remove deletes this cluster's entries from f and from written, the paths that Merge has returned. A failure in one
// file does not stop it from editing the others.
func (f Files) Remove(ctx context.Context, written []string, e Entry) error {
	var errs []error
	var ours, unmarked []string
	var survives bool // This is true if someone else's context has the same name.
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Paths(), written)))) {
		config, err := File(path).load()
		switch {
		case err != nil:
			errs = append(errs, err)
		case owner(config, e.Name) == e.Dir:
			ours = append(ours, path)
		case config.Clusters[e.Name] == nil && !e.contextUsesOtherCluster(config):
			unmarked = append(unmarked, path)
		case config.Contexts[e.Name] != nil:
			survives = true
		}
	}
	if ours == nil {
		return errors.Join(errs...)
	}
	// The files that carry drydock's extension are edited last, so that an interrupted removal can be repeated.
	for _, path := range append(unmarked, ours...) {
		errs = append(errs, edit(ctx, path, func(config *api.Config) {
			if config.CurrentContext == e.Name && (config.Contexts[e.Name] != nil || !survives) {
				config.CurrentContext = ""
			}
			// A user entry does not record its owner, so it is deleted only from files that drydock wrote to.
			if slices.Contains(ours, path) || slices.Contains(written, path) {
				delete(config.AuthInfos, e.Name)
			}
			delete(config.Clusters, e.Name)
			delete(config.Contexts, e.Name)
		}))
	}
	return errors.Join(errs...)
}

// contextUsesOtherCluster reports whether a context has the entry's name but refers to a cluster of another name.
func (e Entry) contextUsesOtherCluster(config *api.Config) bool {
	named := config.Contexts[e.Name]
	return named != nil && named.Cluster != e.Name
}
