package main

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLinksResolve(t *testing.T) {
	for file, content := range sources(t) {
		for _, target := range links(file, content) {
			if err := resolve(repository(), target); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestEveryPageIsLinkedFromTheREADME(t *testing.T) {
	files := sources(t)
	linked := links("README.md", files["README.md"])
	for file := range files {
		if strings.HasPrefix(file, "docs/") && path.Ext(file) == ".md" && !slices.Contains(linked, file) {
			t.Errorf("the README does not link to %s", file)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{"a/page.md": {Data: []byte("# Title\n## A run's `--flag`\n## Title\n```sh\n# comment\n```\n")}}
	for link, works := range map[string]bool{
		"page.md": true, "../a": true, "#title": true, "#title-1": true, "page.md#a-runs---flag": true,
		"gone.md": false, "#gone": false, "#comment": false, "page.md#title-2": false,
	} {
		targets := links("a/page.md", "[text]("+link+") [web](https://example.com) `[code](gone.md)`")
		if len(targets) != 1 {
			t.Fatalf("%s: found %q", link, targets)
		}
		if err := resolve(files, targets[0]); (err == nil) != works {
			t.Errorf("%s: got %v", link, err)
		}
	}
}

// links returns what a file refers to, as paths from the repository's root with their anchors. Any file can name a path
// below docs, and a page can also have Markdown links.
func links(file, content string) (targets []string) {
	named := regexp.MustCompile(`(?m)(?:^|[^\w/]|\.\./)(docs/[\w/.-]+\.(?:md|sh|svg)(?:#[\w-]+)?)`)
	for _, match := range named.FindAllStringSubmatch(content, -1) {
		targets = append(targets, match[1])
	}
	if path.Ext(file) != ".md" {
		return targets
	}
	prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(withoutCodeBlocks(content), "")
	for _, match := range regexp.MustCompile(`\]\(([^)\s]+)`).FindAllStringSubmatch(prose, -1) {
		switch link := match[1]; {
		case strings.Contains(link, ":"): // The check needs no network, so it leaves URLs out.
		case strings.HasPrefix(link, "#"):
			targets = append(targets, file+link)
		default:
			targets = append(targets, path.Join(path.Dir(file), link))
		}
	}
	return targets
}

func resolve(files fs.FS, target string) error {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := fs.Stat(files, file); err != nil || !hasAnchor {
		return err
	}
	page, err := fs.ReadFile(files, file)
	if err == nil && !slices.Contains(anchors(string(page)), anchor) {
		return fmt.Errorf("%s has no heading for #%s", file, anchor)
	}
	return err
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) (all []string) {
	punctuation, seen := regexp.MustCompile(`[^\pL\pN_ -]`), map[string]int{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(withoutCodeBlocks(page), -1) {
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		all = append(all, anchor)
	}
	return all
}

func withoutCodeBlocks(page string) string {
	return regexp.MustCompile("(?ms)^ *```.*?^ *```").ReplaceAllString(page, "")
}
