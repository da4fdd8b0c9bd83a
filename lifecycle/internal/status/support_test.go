package status

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/drydock/drydock/lifecycle/spec"
)

func TestASupportArchiveHasNoSpellingOfASecret(t *testing.T) {
	const secret = `hunter2<&>"\`
	options := spec.Options{{Component: spec.Etcd, Key: "discovery-password", Value: secret}, {Component: spec.Etcd, Key: "log-level", Value: "warning"}}
	var out bytes.Buffer
	archive := supportArchive{zip: zip.NewWriter(&out), secrets: secretValues(options)}
	archive.addJSON("state.json")(json.Marshal(options))
	archive.add("etcd.log", fmt.Sprintf("%s %q warning via http://me:hunter2@proxy", secret, secret))
	if err := errors.Join(archive.err, archive.zip.Close()); err != nil {
		t.Fatal(err)
	}
	files, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"state.json", "etcd.log"} {
		if text, err := fs.ReadFile(files, name); err != nil || strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "warning") {
			t.Errorf("%s: %s (%v)", name, text, err)
		}
	}
}
