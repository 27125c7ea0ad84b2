# scripts/image gathers these two files.
FROM scratch
COPY ca-certificates.crt /etc/ssl/certs/
COPY cacheload /
USER 65532:65532
ENTRYPOINT ["/cacheload"]
