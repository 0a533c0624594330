FROM scratch
COPY rootfs/ /
USER 65532:65532
CMD ["/bin/sh", "-c", "trap exit TERM; sleep 86400 & wait"]
