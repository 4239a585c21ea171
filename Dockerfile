# See docs/deploy.md. GO_IMAGE needs Go, a shell and CA roots. BASE_IMAGE needs nothing.
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=scratch

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETOS TARGETARCH
ARG VERSION=devel
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/acsd ./cmd/acsd

FROM $BASE_IMAGE
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/acsd /src/LICENSE /
USER 65532:65532
# On this address the server starts only once it is told who may call.
ENV ACSD_LISTEN=:8484
EXPOSE 8484
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["/acsd", "health"]
ENTRYPOINT ["/acsd"]
CMD ["serve"]
