# Takes the place of the user's Teleport image. Like that, it has tctl on its PATH, no shell and no user.
FROM scratch
COPY rootfs/ /
ENV PATH=/usr/local/bin
ENTRYPOINT ["/usr/local/bin/tctl", "serve", ":3025"]
