TOOL       ?= drydock
DRIVER     ?= native
LEVEL      ?= all
SHARD      ?= 1/1
FOCUS      ?=
REPORT_DIR ?= _artifacts/$(TOOL)-$(DRIVER)
PREFIX     ?= /usr/local

# Recipes read these from the environment, where a regular expression stays intact.
override FOCUS := $(value FOCUS)
export TOOL DRIVER LEVEL SHARD FOCUS REPORT_DIR PREFIX

# The image builder's own flags, so that what the two share is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

GOLANGCI_VERSION := v2.15.0
GOLANGCI := _tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: help build install test lint host-packages contract e2e clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' Makefile
	@echo 'e2e takes TOOL, DRIVER, LEVEL=core|all, FOCUS=regexp, SHARD=I/N and REPORT_DIR.'

build: ## Build both programs into bin/
	go build -o bin/ ./cmd/...

install: build ## Copy both programs to PREFIX/bin
	install -d "$$PREFIX/bin"
	install bin/drydock bin/drydock-conformance "$$PREFIX/bin"

test: ## Run the unit tests; they need no root and no image
	go test ./...

lint: $(GOLANGCI) ## Check formatting, go.mod, go vet and golangci-lint
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet -tags contract ./...
	$(GOLANGCI) run

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

host-packages: ## Install what the native driver and the suites need on the host
	@scripts/host-packages

contract: host-packages ## Hold the drivers to their contract, on real machines
	go test -tags contract -count=1 -timeout=60m -v -run '^TestContract' -exec "'$(CURDIR)/scripts/as-root'" ./drivers/native

e2e: host-packages build ## Check the promises on real clusters; reports go to REPORT_DIR
	@[ -z '$(TESTHOST)$(STANDIN)' ] || { echo 'This version has no test hosts and no stand-ins.' >&2; exit 2; }
	@mkdir -p "$$REPORT_DIR"
	@OUTPUT_DIR="$$REPORT_DIR" scripts/as-root bin/drydock-conformance run --tool="$$TOOL" --driver="$$DRIVER" \
		--level="$$LEVEL" --focus="$$FOCUS" --shard="$$SHARD" --report-dir="$$REPORT_DIR"

clean: ## Remove bin/, _artifacts/ and _tools/
	rm -rf bin _artifacts _tools
