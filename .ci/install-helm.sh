#!/usr/bin/env bash
# Prints the path of helm, obtaining it first if need be. The version is pinned
# because manifests/install.yaml is compared byte for byte.
set -euo pipefail
readonly version=4.2.0
prefix=$(cd "$(dirname "$0")/.." && pwd)/bin/helm-$version

from_conda() {
	command -v micromamba >/dev/null &&
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-helm=$version"
}

from_source() {
	echo "Building helm $version from source, which takes a few minutes."
	CGO_ENABLED=0 GOBIN=$prefix/bin go install "helm.sh/helm/v4/cmd/helm@v$version"
}

[[ -x $prefix/bin/helm ]] || from_conda >&2 || from_source >&2
echo "$prefix/bin/helm"
