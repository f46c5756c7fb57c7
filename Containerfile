# `make image` prepares the context: the static binary, the CA roots and the search model.
FROM scratch
COPY ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY model /usr/share/codemode/model
COPY codemode /codemode
ENV PATH=/ SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt CODEMODE_MODEL_DIR=/usr/share/codemode/model
USER 65532:65532
ENTRYPOINT ["/codemode"]
