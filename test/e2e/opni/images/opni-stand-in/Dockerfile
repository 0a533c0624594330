FROM scratch
COPY rootfs/ /
ENV PATH=/bin
CMD ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]
