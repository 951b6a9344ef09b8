#!/usr/bin/env bash
# Fills dist/ with a release. Run it through "make dist", which sets the variables.
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ ! $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
	echo "VERSION \"$VERSION\" must be like v1.2.3 or v1.2.3-rc.1, as Helm and krew require." >&2
	exit 1
fi

module=$(go list -m)
download_url=${DOWNLOAD_URL:-https://$module/releases/download/$VERSION}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist && mkdir dist

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

archive_name() { # PROGRAM PLATFORM
	echo "${1}_${VERSION}_${2/\//_}.tar.gz"
}

archive() { # PROGRAM PLATFORM
	echo "Building $1 for $2"
	GOOS=${2%/*} GOARCH=${2#*/} go build -tags=grpcnotrace -trimpath -o "$stage/$1" \
		-ldflags="-s -w -X $module/cmd/internal/version.release=$VERSION" "./cmd/$1"
	cp LICENSE "$stage/"
	tar -czf "dist/$(archive_name "$1" "$2")" -C "$stage" "$1" LICENSE
}

krew_manifest() {
	cat <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: wpa
spec:
  version: $VERSION
  homepage: https://$module
  shortDescription: Advise on, explain and manage autoscalers
  description: |
    The command line of Tidemark, which scales workloads on Datadog metrics.
    Where Tidemark runs, it needs no Datadog keys.
  platforms:
EOF
	for platform in $PLATFORMS; do
		file=$(archive_name kubectl-wpa "$platform")
		cat <<EOF
  - selector:
      matchLabels: {os: ${platform%/*}, arch: ${platform#*/}}
    uri: $download_url/$file
    sha256: "$(sha256 "dist/$file" | cut -d ' ' -f 1)"
    bin: kubectl-wpa
EOF
	done
}

for platform in $PLATFORMS; do
	archive kubectl-wpa "$platform"
done
for platform in $SERVER_PLATFORMS; do
	archive tidemark "$platform"
done
krew_manifest >dist/wpa.yaml
helm package manifests/chart --version "${VERSION#v}" --app-version "$VERSION" --destination dist
(cd dist && sha256 -- * >"$stage/checksums.txt")
mv "$stage/checksums.txt" dist/
