FROM scratch
COPY rootfs/ /
ENV PATH=/usr/bin
WORKDIR /data
