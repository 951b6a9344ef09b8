# Any image with Go and CA certificates will do.
ARG BUILDER_IMAGE=golang:1.26

FROM ${BUILDER_IMAGE} AS builder
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
# The Makefile gives the reason for the tag.
RUN CGO_ENABLED=0 go build -tags=grpcnotrace -trimpath -o /tidemark \
    -ldflags="-s -w -X $(go list -m)/cmd/internal/version.release=${VERSION}" ./cmd/tidemark

# The program embeds its time zones, so it needs nothing but the CA roots.
FROM scratch
COPY --from=builder /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=builder /tidemark /tidemark
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/tidemark"]
