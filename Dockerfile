ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY Makefile ./
COPY scripts/need-packages scripts/
RUN scripts/need-packages make && make packages
COPY . .
RUN make && deploy/package/image-root build/tokserve /image

# The binary, its libraries and the certificate authorities: no shell and no package manager.
FROM scratch
COPY --from=build /image /
ENV PATH=/usr/bin HF_HOME=/cache TOKSERVE_LISTEN=0.0.0.0:8080
USER 65532:65532
VOLUME /cache
EXPOSE 8080
HEALTHCHECK CMD ["tokserve", "probe"]
ENTRYPOINT ["tokserve"]
CMD ["serve", "byt5"]
