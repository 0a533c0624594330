FROM scratch
COPY rootfs/ /
USER 65534
ENTRYPOINT ["/bin/mysqld_exporter"]
