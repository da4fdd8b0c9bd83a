TOOL       ?= drydock
DRIVER     ?= $(if $(filter minikube kind,$(TOOL)),docker,native)
LEVEL      ?= all
SHARD      ?= 1/1
FOCUS      ?=
SKIP       ?=
PROFILE    ?=
RERUN_FAILED ?=
STANDIN    ?=
TESTHOST   ?=
PARALLEL   ?=
REPEAT     ?=
SEED       ?=
STEPS      ?=
KEEP       ?=
PREVIOUS   ?=
RESUME     ?=
PAGES      ?=
REPORT_DIR ?= $(if $(RERUN_FAILED),$(RERUN_FAILED:%/=%)-rerun,_artifacts/$(basename $(notdir $(TOOL)))-$(DRIVER)$(if $(STANDIN),-standin))
BASELINE   ?= .ci/baseline.yaml
RELEASE    ?=
BUNDLE     ?= _artifacts/drydock.bundle
OTHER_BUNDLES ?=
ROUNDS     ?= 5
ENTRIES    ?=
PAIRS      ?=
PREFIX     ?= /usr/local
DIST       ?= _artifacts/dist
TARGETS    ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# Recipes read these from the environment, where a regular expression stays intact.
override FOCUS := $(value FOCUS)
override SKIP := $(value SKIP)
export TOOL DRIVER LEVEL SHARD FOCUS SKIP RERUN_FAILED STANDIN TESTHOST REPORT_DIR BASELINE RELEASE BUNDLE OTHER_BUNDLES PREFIX DIST TARGETS

# The image builder's own flags, so that what the two share is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false

# The suites hold the pinned sources to the promises, and reach no download server. Set it empty for the upstream releases.
export DRYDOCK_DOWNLOADS ?= off

BINARIES := drydock drydock-conformance

# With the host's own build, these cover every file that has a build constraint.
CROSS := darwin/arm64 windows/amd64
# What vet compiles for them is thrown away, and is much quicker so.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'

GOLANGCI_VERSION := v2.15.0
GOLANGCI := _tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := _tools/actionlint-$(ACTIONLINT_VERSION)/actionlint

.PHONY: help build install test lint host-packages standin bundle dist import contract examples e2e selfcheck soak kubernetes-conformance network-policy-conformance bench report gate docs walkthroughs clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' Makefile
	@echo 'e2e takes TOOL, DRIVER, LEVEL=core|all, PROFILE=name, FOCUS=regexp, SKIP=regexp, RERUN_FAILED=dir, SHARD=I/N, PARALLEL=N, REPEAT=N, SEED=N, KEEP=1, PREVIOUS=path, STANDIN=1, TESTHOST=1|NAME and REPORT_DIR.'
	@echo 'Kubernetes is compiled; with DRYDOCK_DOWNLOADS= (empty) it is downloaded.'

build: ## Build both binaries into bin/
	go build -o bin/ ./cmd/...

install: build ## Copy both binaries to PREFIX/bin
	@as=; { mkdir -p "$$PREFIX/bin" && [ -w "$$PREFIX/bin" ]; } 2>/dev/null || as=scripts/as-root; \
	$$as install -d "$$PREFIX/bin" && $$as install $(BINARIES:%=bin/%) "$$PREFIX/bin" && echo "Both binaries are in $$PREFIX/bin."

test: ## Run the unit tests; they need no root and no image
	go test ./...

lint: $(GOLANGCI) $(ACTIONLINT) ## Check formatting, go.mod, go vet, golangci-lint, the shell scripts, the workflows, the docs, and go vet for macOS and Windows
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet -tags contract,e2e ./...
	$(GOLANGCI) run
	@command -v shellcheck >/dev/null || { echo "shellcheck is not installed. Debian, Ubuntu and Homebrew have it under that name."; exit 1; }
	git grep -lzE '^(#!.*sh$$|# shellcheck shell=)' -- ':!*.go' ':!*.md' | xargs -0 shellcheck
	@unchecked=$$(git grep -LE '^(#!|# shellcheck shell=)' -- '*.sh'); [ -z "$$unchecked" ] || { echo "These scripts do not name their shell: $$unchecked"; exit 1; }
	$(ACTIONLINT)
	for binary in $(BINARIES); do go run ./cmd/$$binary reference | diff -u docs/reference/$$binary.md - || { echo "Run 'make docs'."; exit 1; }; done
	go test -count=1 ./internal/manual
	for target in $(CROSS); do GOOS=$${target%/*} GOARCH=$${target#*/} go vet $(UNOPTIMISED) -tags contract,e2e ./... || exit; done

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ACTIONLINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

host-packages: ## Install what DRIVER and the suites need on the host
	@scripts/host-packages $$PPID

standin:
	@[ -z "$$STANDIN" ] || [ "$$STANDIN" = 1 ] || { echo 'Give STANDIN=1, or leave it out.' >&2; exit 2; }
	@case $$TESTHOST in '' | 1 | debian* | workstation*) ;; *) echo 'Give TESTHOST=1, debian12, workstation or workstation-root, or leave it out.' >&2; exit 2 ;; esac
	@[ -z "$$STANDIN" ] || go build -o _tools/ ./fixtures/fakehypervisor

bundle: build ## Build every image into the file BUNDLE
	@DRIVER=qemu scripts/host-packages $$PPID
	@mkdir -p "$$(dirname "$$BUNDLE")"
	scripts/as-root sh -ec 'rm -f "$$0.new"; bin/drydock bundle export "$$0.new" --addons=gateway,ingress,metrics-server,registry; chown "$$1" "$$0.new"; mv -f "$$0.new" "$$0"' "$$BUNDLE" "$$(id -u)"

dist: bundle ## Write a release into DIST: an archive for each of TARGETS, the bundle, OTHER_BUNDLES (ARCH=FILE) and checksums
	scripts/dist

import: build ## Take the images from BUNDLE instead of building them
	bin/drydock bundle import "$$BUNDLE"

contract: host-packages build standin ## Run the driver contract tests for DRIVER, on real machines
	case $$DRIVER in docker | podman) package=container test=$$DRIVER ;; *) package=$$DRIVER test= ;; esac; \
	go test -tags contract -count=1 -timeout=2h -v -run "(?i)^TestContract$$test" -exec "'$(CURDIR)/scripts/with-driver' --enter" "./drivers/$$package"

examples: host-packages build standin ## Run the examples, on real clusters; the guestbook needs micromamba
	go test -tags contract -count=1 -timeout=2h -v -exec "'$(CURDIR)/scripts/with-driver' --enter" ./examples/gotest
	go build -o _tools/ ./examples/adapter
	mkdir -p _tools/example-reports
	OUTPUT_DIR=_tools/example-reports scripts/with-driver env "PATH=$(CURDIR)/bin:$$PATH" _tools/adapter run --driver="$$DRIVER" --focus='^example/|^stopstart/noop$$' --report-dir=_tools/example-reports
	[ "$$DRIVER" != native ] || scripts/as-root scripts/guestbook

e2e: host-packages build standin ## Check the promises on real clusters; reports go to REPORT_DIR
	@$(call conformance,run) --level="$$LEVEL" --rerun-failed="$$RERUN_FAILED" $(PROFILE:%=--profile=%)

selfcheck: REPORT_DIR := $(REPORT_DIR)-selfcheck
selfcheck: host-packages build standin ## Show that the specs catch a sabotaged tool
	@$(call conformance,selfcheck)

soak: REPORT_DIR := $(REPORT_DIR)-soak
soak: host-packages build standin ## Take STEPS random steps, drawn from SEED, and check that nothing is lost
	@$(call conformance,soak) $(STEPS:%=--steps=%)

conformance = mkdir -p "$$REPORT_DIR" && OUTPUT_DIR="$$REPORT_DIR" ADDONS=gateway,ingress scripts/with-driver bin/drydock-conformance $(1) \
	--tool="$$TOOL" --driver="$$DRIVER" --focus="$$FOCUS" --skip="$$SKIP" --shard="$$SHARD" --report-dir="$$REPORT_DIR" \
	$(PARALLEL:%=--parallel=%) $(REPEAT:%=--repeat=%) $(SEED:%=--seed=%) $(PREVIOUS:%=--previous=%) $(KEEP:%=--keep-failed=%) $(TESTHOST:%=--test-host=%)

kubernetes-conformance: REPORT_DIR := $(REPORT_DIR)-kubernetes
kubernetes-conformance: host-packages build standin ## Run Kubernetes' own conformance specs; takes FOCUS, SHARD, PARALLEL and RESUME=1
	@$(upstream)

network-policy-conformance: REPORT_DIR := $(REPORT_DIR)-network-policy
network-policy-conformance: host-packages build standin ## Run Kubernetes' own NetworkPolicy specs; takes the same variables
	@$(upstream) --suite=network-policy

upstream = mkdir -p "$$REPORT_DIR" && OUTPUT_DIR="$$REPORT_DIR" scripts/with-driver bin/drydock-conformance kubernetes \
		--tool="$$TOOL" --driver="$$DRIVER" --focus="$$FOCUS" --shard="$$SHARD" --report-dir="$$REPORT_DIR" \
		$(PARALLEL:%=--parallel=%) $(RESUME:%=--resume=%) $(if $(filter off,$(DRYDOCK_DOWNLOADS)),--offline)

.PHONY: gateway-conformance
gateway-conformance: REPORT_DIR := $(REPORT_DIR)-gateway
gateway-conformance: host-packages build standin ## Run the Gateway API's conformance tests for the HTTP core profile; takes FOCUS
	@mkdir -p "$$REPORT_DIR" && OUTPUT_DIR="$$REPORT_DIR" ADDONS=gateway scripts/with-driver bin/drydock-conformance gateway \
		--tool="$$TOOL" --driver="$$DRIVER" --focus="$$FOCUS" --report-dir="$$REPORT_DIR"

bench: host-packages build ## Time drydock against kind and minikube, or only PAIRS or ENTRIES, in ROUNDS rounds; needs micromamba and a quiet machine
	@mkdir -p _artifacts
	OUTPUT_DIR=_artifacts scripts/as-root bin/drydock-conformance bench --rounds=$(ROUNDS) $(PAIRS:%=--pair=%) $(ENTRIES)
	bin/drydock-conformance report _artifacts --html=_artifacts/matrix.html >/dev/null

report: build ## Show the runs in _artifacts side by side, and write matrix.html and matrix.md there
	bin/drydock-conformance report _artifacts --html=_artifacts/matrix.html --markdown=_artifacts/matrix.md

gate: build ## Check the runs in _artifacts against BASELINE; add RELEASE=VERSION to apply the rules for a release
	bin/drydock-conformance gate --baseline="$$BASELINE" $(if $(RELEASE),--release="$$RELEASE",--partial) _artifacts

docs: build ## Write the generated pages of docs/reference
	for binary in $(BINARIES); do bin/$$binary reference >docs/reference/$$binary.md || exit; done
	bin/drydock-conformance list -o markdown >docs/reference/promises.md
	go run ./internal/manual

walkthroughs: host-packages build ## Run the commands of the README and the walk-throughs, or of PAGES, on offline native clusters
	scripts/as-root scripts/walkthroughs $(PAGES)

clean: ## Remove bin/, _artifacts/ and _tools/
	rm -rf bin _artifacts _tools
