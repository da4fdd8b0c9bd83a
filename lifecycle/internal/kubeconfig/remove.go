package kubeconfig

import (
	"context"
	"errors"
	"slices"

	"k8s.io/client-go/tools/clientcmd/api"
)

// Remove deletes the entries, if they are this cluster's, from the files and from those that Merge has returned.
// One file's failure does not spare the others.
func (f Files) Remove(ctx context.Context, written []string, e Entry) error {
	var errs []error
	var ours, unmarked []string
	var survives bool // Whether someone else's context has the name.
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.Paths(), written)))) {
		config, err := File(path).load()
		switch {
		case err != nil:
			errs = append(errs, err)
		case owner(config, e.Name) == e.Dir:
			ours = append(ours, path)
		case config.Clusters[e.Name] == nil && !e.leadsElsewhere(config):
			unmarked = append(unmarked, path)
		case config.Contexts[e.Name] != nil:
			survives = true
		}
	}
	if ours == nil {
		return errors.Join(errs...)
	}
	// The mark goes last, so that an interrupted removal can be repeated.
	for _, path := range append(unmarked, ours...) {
		errs = append(errs, edit(ctx, path, func(config *api.Config) {
			if config.CurrentContext == e.Name && (config.Contexts[e.Name] != nil || !survives) {
				config.CurrentContext = ""
			}
			// Nothing in a user's entry says whose it is.
			if slices.Contains(ours, path) || slices.Contains(written, path) {
				delete(config.AuthInfos, e.Name)
			}
			delete(config.Clusters, e.Name)
			delete(config.Contexts, e.Name)
		}))
	}
	return errors.Join(errs...)
}

// leadsElsewhere reports whether a context has the name, and is for a cluster of another.
func (e Entry) leadsElsewhere(config *api.Config) bool {
	named := config.Contexts[e.Name]
	return named != nil && named.Cluster != e.Name
}
