# With cgo, Datadog's client links C zstd and the programs are no longer static.
export CGO_ENABLED := 0
# gRPC's tracing page links text/template, and with that the linker must keep every
# exported method. Tests have the tag too, so that they share the build cache.
export GOFLAGS := -tags=grpcnotrace $(filter-out -tags=grpcnotrace,$(shell go env GOFLAGS 2>/dev/null))

GOLANGCI_LINT_VERSION := 2.12.2

IMAGE ?= tidemark:dev
CONTAINER_TOOL ?= docker

VERSION ?= $(shell git describe --tags --match='v*' --dirty 2>/dev/null || echo v0.0.0-dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
SERVER_PLATFORMS ?= $(PLATFORMS)

DEMO_FLAGS = $(if $(DURATION),-duration='$(DURATION)') $(if $(METRIC),-metric='$(METRIC)') \
	$(if $(LOW),-low='$(LOW)') $(if $(HIGH),-high='$(HIGH)') $(if $(DATADOG_URL),-datadog-url='$(DATADOG_URL)')

BENCH := go test ./test/bench -benchtime=1x -timeout=0
GENERATORS := bin/controller-gen bin/openapi-gen
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
WITH_TOOLS := helm=$$(.ci/install-helm.sh) && PATH="$(CURDIR)/bin:$$(dirname "$$helm"):$$PATH"

.PHONY: help build test test-unit test-mixes test-e2e e2e-faults e2e-features test-install test-live test-alerts bench bench-cluster soak soak-race demo generate verify lint image dist kubernetes helm

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

test: test-unit test-alerts kubernetes helm ## Run all tests
	$(MAKE) -j2 e2e-faults e2e-features test-install

# These step through days on a fake clock, which takes ten times as long under the race detector.
SIMULATIONS := /(closedloop|refresh|model/.*|offline/advise)$$
# The race detector needs cgo.
RACE := CGO_ENABLED=1 CC="$$(.ci/install-cc.sh)"

# -vet=off: lint runs all of vet.
test-unit: ## Run the tests that need no control plane
	$(RACE) go test -race -vet=off -short $$(go list ./... | grep -Ev '$(SIMULATIONS)')
	go test -vet=off -short $$(go list ./... | grep -E '$(SIMULATIONS)')

test-mixes: ## Run SEEDS random mixes of the closed loop, starting with FIRST_SEED
	go test -vet=off -timeout=0 -run=RandomMixes ./advisor/internal/closedloop -first-seed=$(or $(FIRST_SEED),0) -seeds=$(or $(SEEDS),2000)

# -count=1: Go's test cache cannot see the sources of the program under test.
# -parallel: these tests mostly wait, so more can run than there are cores.
E2E := go test -vet=off -count=1 -parallel=12 -timeout=20m
E2E_PACKAGES := ./test/controlplane ./test/demo ./test/e2e ./test/guides ./test/judge
# These wait out leases and outages one by one, so they get a control plane to themselves.
FAULT_TESTS := ^Test(TwoReplicas|DatadogFaults|APIServerRestart|ProviderThrough|Handover|Restart|Recommenders|NoisyNeighbour|ServerDryRun|Delegates)

test-e2e: kubernetes ## Run the end-to-end tests; RUN=Pattern picks some
	$(if $(RUN),$(E2E) -v -run='$(RUN)' $(E2E_PACKAGES),$(MAKE) -j2 e2e-faults e2e-features)

e2e-faults:
	$(E2E) -run='$(FAULT_TESTS)' ./test/e2e

e2e-features:
	$(E2E) -skip='$(FAULT_TESTS)' $(E2E_PACKAGES)

test-install: kubernetes helm ## Install, upgrade, migrate and uninstall on real control planes
	go test -vet=off -count=1 -parallel=5 -timeout=20m $(if $(RUN),-v -run='$(RUN)') ./test/install

test-live: ## Check what Tidemark assumes of Datadog, with DD_API_KEY, DD_APP_KEY and DD_SITE; GAUGE and COUNT name metrics
	@go test -vet=off -count=1 -v -run=LiveAccount ./provider/internal/assumptions -live $(if $(GAUGE),-gauge='$(GAUGE)') $(if $(COUNT),-count-metric='$(COUNT)')

test-alerts: ## Check the alert rules and the Grafana dashboard's queries with promtool
	promtool=$$(.ci/install-promtool.sh) && "$$promtool" check rules manifests/chart/files/alerts.yaml && \
		"$$promtool" test rules test/install/testdata/alerts_test.yaml && \
		.ci/check-dashboard.sh "$$promtool"

bench: kubernetes ## Run the benchmarks
	go test -p=1 -run='^$$' -bench=. ./advisor/... ./provider/...
	go test -bench=Reaction -benchtime=50x ./test/bench
	go test -run='^$$' -bench=. -benchtime=1x -timeout=30m ./test/judge
	$(MAKE) bench-cluster

bench-cluster: kubernetes ## Measure fleets and serving; RUN=Fleet ARGS=-wpas=1000 picks one
	$(BENCH) -bench='$(or $(RUN),Fleet|Throughput|HPAReads|Watches)' $(ARGS)

soak: kubernetes ## Churn autoscalers while Datadog fails on and off; DURATION=20m
	$(BENCH) -bench=Soak -soak='$(or $(DURATION),20m)' $(ARGS)

soak-race: kubernetes ## A short soak under the race detector
	$(RACE) go build -race -o bin/tidemark-race ./cmd/tidemark
	$(BENCH) -bench=Soak -soak='$(or $(DURATION),2m)' -warm-up=30s -settle=15s -tidemark='$(CURDIR)/bin/tidemark-race' $(ARGS)

demo: kubernetes ## Watch a WPA and an HPA follow a moving load; DURATION=60s ends by itself
	go build -o bin/demo ./test/demo
	@bin/demo $(DEMO_FLAGS)

generate: $(GENERATORS) ## Regenerate CRDs, deep copies, OpenAPI and install.yaml
	$(WITH_TOOLS) go generate ./...
	$(WITH_TOOLS) manifests/render.sh

verify: $(GENERATORS) ## Fail if generated files or go.mod are out of date
	$(WITH_TOOLS) .ci/verify.sh

lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint
	go vet ./...
	$(GOLANGCI_LINT) run ./...

image: ## Build the container image, named by IMAGE
	$(CONTAINER_TOOL) build --tag $(IMAGE) --build-arg VERSION=$(VERSION) \
		$(if $(BUILDER_IMAGE),--build-arg BUILDER_IMAGE=$(BUILDER_IMAGE)) $(BUILD_FLAGS) .

dist: ## Put archives for PLATFORMS, the chart, a krew manifest and checksums into dist/
	$(WITH_TOOLS) VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' SERVER_PLATFORMS='$(SERVER_PLATFORMS)' .ci/dist.sh

# Tests would fetch these themselves, but out of sight and against their timeout.
kubernetes: ## Obtain etcd and the Kubernetes programs, and print their folder
	@test/controlplane/binaries/fetch.sh

helm: ## Obtain Helm 4 and 3, and print their paths
	@.ci/install-helm.sh && .ci/install-helm.sh 3

$(GENERATORS): .ci/tools/go.mod .ci/tools/go.sum
	go build -C .ci/tools -o "$(CURDIR)/bin/" tool
	@touch $(GENERATORS)

$(GOLANGCI_LINT):
	.ci/install-golangci-lint.sh $(GOLANGCI_LINT_VERSION) "$(CURDIR)/bin/golangci-lint-$(GOLANGCI_LINT_VERSION)"
