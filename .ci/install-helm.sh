#!/usr/bin/env bash
# Prints the path of helm, obtaining it first if need be. The version is pinned
# because manifests/install.yaml is compared byte for byte. With the argument 3, it is Helm 3.
set -euo pipefail
case ${1:-4} in
3) readonly version=3.19.0 ;;
4) readonly version=4.2.0 ;;
*)
	echo "usage: $0 [3|4]" >&2
	exit 2
	;;
esac
prefix=$(cd "$(dirname "$0")/.." && pwd)/bin/helm-$version

from_conda() {
	command -v micromamba >/dev/null &&
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-helm=$version"
}

from_source() {
	echo "Building helm $version from source, which takes a few minutes."
	CGO_ENABLED=0 GOBIN=$prefix/bin go install "helm.sh/helm/v${version%%.*}/cmd/helm@v$version"
}

[[ -x $prefix/bin/helm ]] || from_conda >&2 || from_source >&2
echo "$prefix/bin/helm"
