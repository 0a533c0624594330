# DOMAINS narrows every target to some operators: make test DOMAINS=mysql
ALL_DOMAINS := $(patsubst cmd/%-operator,%,$(wildcard cmd/*-operator))
DOMAINS ?= $(ALL_DOMAINS)
BINARIES := $(notdir $(wildcard $(DOMAINS:%=cmd/%-*)))
ifeq ($(DOMAINS),$(ALL_DOMAINS))
PACKAGES ?= ./...
else
PACKAGES ?= $(patsubst %,./%/...,$(wildcard $(foreach d,$(DOMAINS),cmd/$d-* internal/$d pkg/apis/$d test/*/$d test/harness/$(d)test)))
endif

ifndef VERSION
VERSION := $(shell hack/version.sh)
endif
REGISTRY ?= localhost/quintet
GO_BUILD := go build -ldflags '-s -w -X github.com/quintet-ops/quintet/pkg/version.stamped=$(VERSION)'

# One set of flags for building, vetting and linting, so that they share the build cache.
export CGO_ENABLED := 0
# The first tag keeps xDS out of Google's storage client. The second drops gRPC's debug pages, whose templates stop
# the linker from removing unused methods. A later -tags replaces these, so it must repeat them.
BASE_TAGS := disable_grpc_modules,grpcnotrace
export GOFLAGS := $(shell go env GOFLAGS) -trimpath -tags=$(BASE_TAGS)
export VERSION REGISTRY DOMAINS BASE_TAGS

RACE ?= $(if $(shell command -v $$(go env CC)),1,0)
# Suites also wait, so one more of them runs than there are cores.
JOBS := $(shell expr $$(nproc) + 1)
GO_TEST := GOGC=400 go test -count=1 -timeout=45m -vet=off -p=$(JOBS)
# The detector's pointer checks are for code that uses unsafe, and this has none.
RACE_FLAGS := -race -gcflags=all=-d=checkptr=0
GO_TEST_RACE = $(if $(filter 1,$(RACE)),CGO_ENABLED=1 $(GO_TEST) $(RACE_FLAGS),$(GO_TEST))
# The packages with tests, and those of them whose tests match a pattern. Benchmarks hold no test to link them for.
TESTED_DIRECTORY := {{if or .TestGoFiles .XTestGoFiles}}.{{slice .ImportPath (len .Module.Path)}}/{{end}}
TESTED = $(filter-out ./test/bench/%,$(or $(shell go list -e -find -f '$(TESTED_DIRECTORY)' $(PACKAGES)),$(error No tests in $(PACKAGES))))
tested_with = $(sort $(dir $(shell grep -lE '$1' /dev/null $(TESTED:%=%*_test.go))))
FAULT_PACKAGES = $(call tested_with,^func TestFaults)
# These run three servers for each test, so they get the machine to themselves.
HEAVY_PACKAGES = $(call tested_with,^func TestSlowAGroup)
OTHER_PACKAGES = $(filter-out $(FAULT_PACKAGES) $(HEAVY_PACKAGES),$(TESTED))
EXAMPLE_PACKAGES = $(call tested_with,^func TestExamples)
TAGS := $(BASE_TAGS),e2e,full

# tool gives the path of a program that hack/tools.txt pins under its own name.
tool = .tools/$1/bin/$1
INSTALL := hack/install-tools.sh
DEMO_TOOLS := kubernetes etcd helm
TEST_TOOLS := $(DEMO_TOOLS) helm-3
GENERATED := '*zz_generated*' '*.pb.go' 'charts/*/files/*' 'charts/*/values.schema.json' 'charts/*/templates/_common.tpl' 'docs/api/*'

.DEFAULT_GOAL := build
.NOTPARALLEL:

# A domain's file may add to DEMO_TOOLS, TEST_TOOLS, E2E_TOOLS and OTHER_TESTS, and add prerequisites to test-nightly, lint and generate.
include $(wildcard $(DOMAINS:%=hack/make/%.mk))

.PHONY: help build plugin demo-tools demo test-tools test test-all test-monitoring prepare-test-full test-full test-others test-kubernetes-smoke test-nightly test-faults bench lint check-macos generate check-generated images push dist cluster cluster-down e2e clean

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 17

build: ## Static binaries into bin/
	$(GO_BUILD) -o bin/ $(BINARIES:%=./cmd/%)

plugin: ## The kubectl plugin into bin/
	$(GO_BUILD) -o bin/ ./cmd/kubectl-quintet

test-tools:
	@$(INSTALL) $(TEST_TOOLS)

demo-tools:
	@$(INSTALL) $(DEMO_TOOLS)

demo: demo-tools build ## The operators on an embedded control plane; KEEP=1 stays up
	@$(GO_BUILD) -o .built/demo ./test/demo
	@exec .built/demo $(if $(filter-out 0,$(KEEP)),-keep) $(DOMAINS)

# Each commit samples other fault points.
SEED ?= $(shell git rev-parse --short HEAD 2>/dev/null)
SCENARIOS ?= one
# The controllers' suites take longest, so they start first.
SUITES = $(FAULT_PACKAGES) $(OTHER_PACKAGES)
test: test-tools ## Unit, property and integration tests, but for the slow ones
	$(GO_TEST) -skip='^Test(Slow|Faults|PlantedBugs|History|Nightly)|TheLastRelease' $(TEST_FLAGS) $(SUITES)

GO_TEST_ALL = QUINTET_FAULTS=$(SEED) QUINTET_SCENARIOS=$(SCENARIOS) $(GO_TEST_RACE) -skip='^TestNightly' $(TEST_FLAGS)
test-all: test-tools ## Those and the slow ones, with sampled fault points and the race detector
	$(GO_TEST_ALL) $(SUITES)
	$(if $(HEAVY_PACKAGES),$(GO_TEST_ALL) $(HEAVY_PACKAGES))

test-monitoring: demo-tools build ## Alerts under promtool; the demo, with the charts' queries against its metrics
	@$(INSTALL) promtool
	$(GO_TEST) -tags $(BASE_TAGS),full -run 'Alerts|Queries' $(TEST_FLAGS) ./test/charts ./test/demo

# This only fills the build cache.
prepare-test-full:
	$(if $(filter 1,$(RACE)),CGO_ENABLED=1 go list -test -export $(RACE_FLAGS) $(TESTED) >/dev/null)

test-full: test-all test-others ## All tests that need no node, but for the nightly ones

# Each of these alone would leave the machine half idle.
test-others: test-tools ## test-monitoring, and smoke tests of other versions and servers
	@printf '%s\n' test-monitoring $(OTHER_TESTS) test-kubernetes-smoke | xargs -P$(JOBS) -n1 $(MAKE) --no-print-directory

test-kubernetes-smoke: test-tools
	@$(INSTALL) kubernetes-1.30
	$(if $(EXAMPLE_PACKAGES),QUINTET_KUBERNETES=kubernetes-1.30 $(GO_TEST_RACE) -run '^TestExamples' $(TEST_FLAGS) $(EXAMPLE_PACKAGES))

test-nightly: test-tools ## Every suite on the other MySQL and Kubernetes versions
	@$(INSTALL) kubernetes-1.30
	QUINTET_KUBERNETES=kubernetes-1.30 QUINTET_FAULTS=$(SEED) QUINTET_SCENARIOS=all $(GO_TEST) -timeout=2h $(TEST_FLAGS) $(TESTED)

test-faults: test-tools ## Every fault point of every scenario; REPLAY=name runs one
	@hack/test-faults.sh '$(REPLAY)' $(FAULT_PACKAGES)

BENCH ?= .
BENCH_PACKAGES = $(patsubst %,./%,$(wildcard $(DOMAINS:%=test/bench/%)))
GO_BENCH := go test -vet=off -run='^$$' -benchtime=1x -timeout=0
# The operators rest side by side, since that costs five minutes and no CPU. An idle archive takes an hour, so it runs only by name.
bench: test-tools build ## Benchmarks beside their floor; BENCH=regexp picks some, SCALE=10 multiplies the sizes
	$(GO_BENCH) -bench='$(BENCH)' -skip='Rest$(if $(findstring Idle,$(BENCH)),,|Idle)' $(BENCH_PACKAGES)
ifneq ($(shell echo BenchmarkRest | grep -E '$(BENCH)'),)
	@printf '%s\n' $(BENCH_PACKAGES) | xargs -P0 -n1 sh -c 'out=$$("$$@"); status=$$?; echo "$$out"; exit $$status' - $(GO_BENCH) -bench=Rest
endif

# The linter caches findings with their absolute paths, so a cache that checkouts share reports another one's files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.built/lint-cache
lint: ## go vet and the linters
	@$(INSTALL) golangci-lint shellcheck actionlint
	go vet -tags $(TAGS) $(PACKAGES)
	$(call tool,golangci-lint) run --allow-serial-runners --build-tags $(TAGS) $(PACKAGES)
	$(call tool,shellcheck) .ci/run $(shell find hack test -name '*.sh')
	PATH="$(CURDIR)/.tools/shellcheck/bin:$$PATH" $(call tool,actionlint) .github/workflows/*.yaml

check-macos: ## Compile everything, tests included, for macOS
	GOOS=darwin GOARCH=arm64 go vet $(PACKAGES)

generate: $(DOMAINS:%=generate-%) ## CRDs, RBAC, deep copies, protobuf, chart commons, API reference

generate-%:
	@$(INSTALL) controller-gen crd-ref-docs
	$(call tool,controller-gen) object crd paths=./pkg/apis/$*/... output:crd:dir=charts/$*-operator/files/crds
	$(call tool,controller-gen) rbac:roleName=$*-operator paths=./internal/$*/controller/... output:rbac:dir=charts/$*-operator/files
	go run ./hack/chartgen $*-operator
	@mkdir -p docs/api
	$(call tool,crd-ref-docs) --log-level=error --config=hack/api-reference.yaml --renderer=markdown --source-path=pkg/apis/$* --output-path=docs/api/$*.md

check-generated: generate ## Fail if a generated file or go.mod is stale
	go mod tidy -diff
	@stale=$$(git status --porcelain -- $(GENERATED)); [ -z "$$stale" ] || { echo "Run make generate and commit:"; echo "$$stale"; exit 1; }

images: build ## An image per binary, with docker, podman or buildah
	hack/images.sh build $(BINARIES)

push: images ## Push the images to REGISTRY
	hack/images.sh push $(BINARIES)

dist: ## Archives, packaged charts, the kubectl plugin and checksums into dist/
	@$(INSTALL) helm
	GO_BUILD="$(GO_BUILD)" hack/dist.sh $(BINARIES)

cluster: ## A real one-node cluster without Docker; needs root
	@hack/node/cluster.sh up

cluster-down: ## Remove that cluster
	@hack/node/cluster.sh down

e2e: ## Charts and images on that cluster, or on E2E_KUBECONFIG with REGISTRY
	@hack/e2e.sh check
	@$(INSTALL) $(E2E_TOOLS)
	@$(MAKE) --no-print-directory test-tools build
	@hack/e2e.sh run $(TEST_FLAGS)

clean: ## Remove what was built, but not the tools
	rm -rf .built bin dist artifacts .demo
