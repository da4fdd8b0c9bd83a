// Package kubeconfig adds and removes a cluster's entries in files that belong to the user.
package kubeconfig

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/drydock/drydock/internal/fault"
)

// extension marks a cluster entry as drydock's, and says whose.
const extension = "drydock"

type mark struct {
	Dir string `json:"dir"`
}

// Entry is the cluster, user and context of one name.
type Entry struct {
	Name string
	// Dir is the cluster's state folder.
	Dir string
}

// Files is a set of kubeconfig files, merged as kubectl merges them.
type Files struct{ access *clientcmd.PathOptions }

// Default means what KUBECONFIG means to kubectl.
func Default() Files { return Files{clientcmd.NewDefaultPathOptions()} }

// File is one file.
func File(path string) Files {
	access := clientcmd.NewDefaultPathOptions()
	access.EnvVar, access.GlobalFile = "", path
	return Files{access}
}

// Paths lists the files.
func (f Files) Paths() []string { return f.access.GetLoadingPrecedence() }

func (f Files) load() (*api.Config, error) {
	config, err := f.access.GetStartingConfig()
	if err != nil {
		return nil, fault.New(fault.Kubeconfig, "%w", err).Advise("Repair the file, or point KUBECONFIG at another.")
	}
	return config, nil
}

// owner returns the state folder of the drydock cluster that has the name, or "".
func owner(config *api.Config, name string) string {
	var m mark
	if cluster := config.Clusters[name]; cluster != nil {
		if raw, ok := cluster.Extensions[extension].(*runtime.Unknown); ok {
			_ = json.Unmarshal(raw.Raw, &m)
		}
	}
	return m.Dir
}

// Check says whether Merge could succeed without overwriting someone else's entry.
func (f Files) Check(e Entry) error {
	config, err := f.load()
	if err != nil {
		return err
	}
	taken := config.Clusters[e.Name] != nil || config.AuthInfos[e.Name] != nil || config.Contexts[e.Name] != nil
	dir := owner(config, e.Name)
	other, otherErr := os.Stat(dir)
	if own, err := os.Stat(e.Dir); otherErr == nil && (err != nil || !os.SameFile(own, other)) {
		return fault.New(fault.BadInput, "your kubeconfig's context %q belongs to the cluster in %s", e.Name, dir).
			Advise("Choose another name with -p, or point KUBECONFIG at another file.")
	}
	if taken && dir == "" {
		return fault.New(fault.BadInput, "your kubeconfig has a cluster, user or context %q that is not drydock's", e.Name).
			Advise("Choose another name with -p, or remove the entry with 'kubectl config'.")
	}
	return nil
}

// Merge stores the admin's credentials for server, and returns the file that holds them.
func (f Files) Merge(e Entry, admin []byte, server string, makeCurrent bool) (string, error) {
	issued, err := clientcmd.Load(admin)
	if err != nil {
		return "", err
	}
	source := issued.Contexts[issued.CurrentContext]
	if source == nil || issued.Clusters[source.Cluster] == nil || issued.AuthInfos[source.AuthInfo] == nil {
		return "", errors.New("the control plane's admin.conf has no complete context")
	}
	config, err := f.load()
	if err != nil {
		return "", err
	}
	raw, err := json.Marshal(mark{Dir: e.Dir})
	if err != nil {
		return "", err
	}

	// Existing entries are edited, which keeps their file and what the user set in them.
	if config.Clusters[e.Name] == nil {
		config.Clusters[e.Name] = api.NewCluster()
	}
	if config.AuthInfos[e.Name] == nil {
		config.AuthInfos[e.Name] = api.NewAuthInfo()
	}
	if config.Contexts[e.Name] == nil {
		config.Contexts[e.Name] = &api.Context{Cluster: e.Name, AuthInfo: e.Name}
	}
	cluster, user := config.Clusters[e.Name], config.AuthInfos[e.Name]
	cluster.Server, cluster.CertificateAuthorityData = server, issued.Clusters[source.Cluster].CertificateAuthorityData
	cluster.Extensions[extension] = &runtime.Unknown{Raw: raw, ContentType: runtime.ContentTypeJSON}
	user.ClientCertificateData = issued.AuthInfos[source.AuthInfo].ClientCertificateData
	user.ClientKeyData = issued.AuthInfos[source.AuthInfo].ClientKeyData
	if makeCurrent {
		config.CurrentContext = e.Name
	}

	path := cluster.LocationOfOrigin
	if path == "" {
		path = f.access.GetDefaultFilename()
	}
	if err := f.save(config); err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Remove deletes the entries from one file, if they are this cluster's.
func Remove(path string, e Entry) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	f := File(path)
	config, err := f.load()
	if err != nil || owner(config, e.Name) != e.Dir {
		return err
	}
	delete(config.Clusters, e.Name)
	delete(config.AuthInfos, e.Name)
	delete(config.Contexts, e.Name)
	if config.CurrentContext == e.Name {
		config.CurrentContext = ""
	}
	return f.save(config)
}

func (f Files) save(config *api.Config) error {
	if err := clientcmd.ModifyConfig(f.access, *config, false); err != nil {
		return fault.New(fault.Kubeconfig, "update the kubeconfig: %w", err).
			Advise("Make %s writable, and remove a .lock file beside it if no kubectl is running.", f.access.GetDefaultFilename())
	}
	return nil
}
