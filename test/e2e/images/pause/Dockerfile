# The sandbox container of every pod on the local node.
FROM scratch
COPY rootfs/ /
USER 65535:65535
ENTRYPOINT ["/bin/sleep", "2147483647"]
