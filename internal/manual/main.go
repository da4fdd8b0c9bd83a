// Manual writes the pages of docs/reference that come from source files. Run it in the repository's root, as
// "make docs" does. Its tests check the rest of the manual: the links, and the list of environment variables.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"text/template"
)

//go:embed *.tmpl
var templates embed.FS

func main() {
	if err := writePages(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writePages() error {
	pages, err := generate(os.DirFS("."))
	if err != nil {
		return err
	}
	for file, content := range pages {
		if err := os.WriteFile(file, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the content of each page, by its path in the repository.
func generate(repository fs.FS) (map[string][]byte, error) {
	var data struct {
		Reasons []reason
		Keys    []key
	}
	var err error
	if data.Reasons, err = readReasons(repository); err != nil {
		return nil, err
	}
	if data.Keys, err = readKeys(repository); err != nil {
		return nil, err
	}
	parsed, err := template.ParseFS(templates, "*.tmpl")
	if err != nil {
		return nil, err
	}
	pages := map[string][]byte{}
	for _, name := range []string{"reason-codes.md", "drydock-yaml.md"} {
		var page bytes.Buffer
		if err := parsed.ExecuteTemplate(&page, name+".tmpl", data); err != nil {
			return nil, err
		}
		pages[path.Join("docs", "reference", name)] = page.Bytes()
	}
	return pages, nil
}
