TOOL       ?= drydock
DRIVER     ?= native
LEVEL      ?= all
SHARD      ?= 1/1
FOCUS      ?=
STANDIN    ?=
PARALLEL   ?=
REPORT_DIR ?= _artifacts/$(TOOL)-$(DRIVER)
PREFIX     ?= /usr/local

# Recipes read these from the environment, where a regular expression stays intact.
override FOCUS := $(value FOCUS)
export TOOL DRIVER LEVEL SHARD FOCUS STANDIN REPORT_DIR PREFIX

# The image builder's own flags, so that what the two share is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

# With the host's own build, these cover every file that has a build constraint.
CROSS := darwin/arm64 windows/amd64
# Those builds are thrown away, and are much quicker so.
UNOPTIMISED := -gcflags='all=-N -l -dwarf=false'

GOLANGCI_VERSION := v2.15.0
GOLANGCI := _tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: help build install test lint host-packages standin contract e2e clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' Makefile
	@echo 'e2e takes TOOL, DRIVER, LEVEL=core|all, FOCUS=regexp, SHARD=I/N, PARALLEL=N, STANDIN=1 and REPORT_DIR.'

build: ## Build both programs into bin/
	go build -o bin/ ./cmd/...

install: build ## Copy both programs to PREFIX/bin
	install -d "$$PREFIX/bin"
	install bin/drydock bin/drydock-conformance "$$PREFIX/bin"

test: ## Run the unit tests; they need no root and no image
	go test ./...

lint: $(GOLANGCI) ## Check formatting, go.mod, go vet, golangci-lint and the build for each system
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet -tags contract ./...
	$(GOLANGCI) run
	for target in $(CROSS); do GOOS=$${target%/*} GOARCH=$${target#*/} go build $(UNOPTIMISED) ./cmd/... || exit; done

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

host-packages: ## Install what DRIVER and the suites need on the host
	@scripts/host-packages

standin:
	@[ -z "$$STANDIN" ] || [ "$$STANDIN" = 1 ] || { echo 'Give STANDIN=1, or leave it out.' >&2; exit 2; }
	@[ -z "$$STANDIN" ] || go build -o _tools/ ./fixtures/standin

contract: host-packages build standin ## Hold DRIVER to the drivers' contract, on real machines
	go test -tags contract -count=1 -timeout=2h -v -run '^TestContract' -exec "'$(CURDIR)/scripts/with-driver'" "./drivers/$$DRIVER"

e2e: host-packages build standin ## Check the promises on real clusters; reports go to REPORT_DIR
	@[ -z '$(TESTHOST)' ] || { echo 'This version has no test hosts.' >&2; exit 2; }
	@mkdir -p "$$REPORT_DIR"
	@OUTPUT_DIR="$$REPORT_DIR" ADDONS=ingress scripts/with-driver bin/drydock-conformance run --tool="$$TOOL" --driver="$$DRIVER" \
		--level="$$LEVEL" --focus="$$FOCUS" --shard="$$SHARD" --report-dir="$$REPORT_DIR" $(PARALLEL:%=--parallel=%)

clean: ## Remove bin/, _artifacts/ and _tools/
	rm -rf bin _artifacts _tools
