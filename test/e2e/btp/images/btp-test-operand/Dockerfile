# Serves the test chart's webhooks in place of the SAP BTP service operator.
FROM scratch
COPY rootfs/ /
ENTRYPOINT ["/operand"]
