# The image of any one binary. hack/images.sh fills the context: make images.
FROM scratch

ARG BINARY
ARG VERSION
ARG REVISION
LABEL org.opencontainers.image.title="$BINARY" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION" \
      org.opencontainers.image.source="https://github.com/quintet-ops/quintet" \
      org.opencontainers.image.licenses="Apache-2.0"

# CA roots, time zones and the licence: one layer that all images share.
COPY base/ /
# The static binary under its own name, and /entrypoint as a link to it, since ENTRYPOINT expands no ARG.
COPY program/ /

USER 65532:65532
ENTRYPOINT ["/entrypoint"]
