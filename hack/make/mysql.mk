DEMO_TOOLS += mysql-8.4 seaweedfs
# The tests of upgrades start 8.0 and have 9 refused.
TEST_TOOLS += mysql-8.0 mysql-8.4 mysql-9 seaweedfs

# An operator must go on serving the agents of older releases, which keep running until their Instance changes.
# PROTO_BASE is the revision to compare with: by default the last tag, else the last one before the latest change.
PROTO_BASE ?= $(shell git describe --tags --abbrev=0 2>/dev/null || git log -2 --format=%H -- 'proto/*.proto' | tail -n 1)

.PHONY: lint-proto generate-proto test-mysql-smoke test-mysql-space test-mysql-exporter test-minio test-mysql-versions

lint: lint-proto
lint-proto:
	@$(INSTALL) buf
	$(call tool,buf) lint
	$(call tool,buf) format --diff --exit-code
	@base=$$(mktemp -d) && trap 'rm -rf "$$base"' EXIT && git archive $(PROTO_BASE) buf.yaml proto | tar -xC "$$base" && \
		set -x && $(call tool,buf) breaking --against "$$base"

generate: generate-proto
generate-proto:
	@$(INSTALL) buf protoc-gen-go
	$(call tool,buf) generate

OTHER_TESTS += test-mysql-smoke
test-mysql-smoke: test-tools
	QUINTET_MYSQL=8.0 $(GO_TEST) -run '^TestSmoke' $(TEST_FLAGS) ./internal/mysql/agent
	QUINTET_MYSQL=9 $(GO_TEST) -run '^TestSmoke' $(TEST_FLAGS) ./internal/mysql/agent

OTHER_TESTS += test-mysql-space test-mysql-exporter test-minio
# These tests mount a small file system, which a namespace of its own allows.
test-mysql-space: test-tools
	$(GO_TEST) -tags $(BASE_TAGS),full -exec 'unshare --map-root-user --mount' -run '^TestASmallVolume' $(TEST_FLAGS) ./internal/mysql/agent ./internal/mysql/controller

test-mysql-exporter: test-tools
	@$(INSTALL) mysqld_exporter
	$(GO_TEST) -tags $(BASE_TAGS),full -run '^TestTheRealExporter' $(TEST_FLAGS) ./internal/mysql/controller

test-minio:
	@$(INSTALL) minio
	QUINTET_S3=minio $(GO_TEST) $(TEST_FLAGS) ./internal/mysql/store ./internal/mysql/dump

test-nightly: test-mysql-versions
test-mysql-versions: test-tools
	QUINTET_MYSQL=8.0 $(GO_TEST) $(TEST_FLAGS) ./internal/mysql/agent/...
	QUINTET_MYSQL=9 $(GO_TEST) $(TEST_FLAGS) ./internal/mysql/agent/...
