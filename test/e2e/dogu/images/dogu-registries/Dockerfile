FROM scratch
COPY rootfs/ /
USER 65532
ENTRYPOINT ["/dogu-registries"]
