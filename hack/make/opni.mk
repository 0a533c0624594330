# OpenSearch refuses to run as root, and gets no network but a loopback of its own.
ISOLATED := unshare --net --user --map-user=1000 --map-group=1000 --keep-caps sh -c 'ip link set lo up && exec "$$@"' -

.PHONY: test-opensearch

OTHER_TESTS += test-opensearch
test-opensearch:
	@$(INSTALL) opensearch
	@mkdir -p .built
	go test -c -vet=off -tags $(BASE_TAGS),full -o .built/opensearch.test ./internal/opni/opensearch
	$(ISOLATED) .built/opensearch.test -test.run=RealServer -test.v
