FROM scratch
COPY rootfs/ /
ENV PATH=/bin
ENTRYPOINT ["reloader"]
