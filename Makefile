# make run and make test need only Go. .ci/run installs what the other targets need.

TOOLS ?= $(HOME)/.cache/acsd-tools
ACSD_BIN := $(CURDIR)/bin/acsd
PATH := $(TOOLS)/bin:$(PATH)
export TOOLS ACSD_BIN PATH

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
SUITES ?= $(notdir $(wildcard e2e/*))
FUZZTIME ?= 1m

.PHONY: build run test race lint tools e2e soak fuzz bench

build:
	CGO_ENABLED=0 go build -ldflags "-X main.version=$(VERSION)" -o "$(ACSD_BIN)" ./cmd/acsd

run: build
	"$(ACSD_BIN)" serve

test:
	go test ./...

race:
	go test -race ./...

# Installs the linters, OPA and whatever the suites in SUITES need. Some need root.
tools:
	GOBIN="$(TOOLS)/bin" CGO_ENABLED=0 go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	GOBIN="$(TOOLS)/bin" CGO_ENABLED=0 go install github.com/open-policy-agent/regal@v0.42.0
	GOBIN="$(TOOLS)/bin" CGO_ENABLED=0 go install github.com/open-policy-agent/opa@$$(go list -m -f '{{.Version}}' github.com/open-policy-agent/opa)
	@$(call each,install)

lint: build
	golangci-lint run
	@$(call each,lint)

e2e: build
	@$(call each,run)

soak: build
	go test -tags e2e -count=1 -v -timeout 20m ./e2e/soak

fuzz:
	@set -e; git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=: read -r file name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$${name#func }\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 0; done

bench: build
	bench/run

each = set -e; for script in $(wildcard $(SUITES:%=e2e/%/$(1))); do echo "== $$script"; "$$script"; done
