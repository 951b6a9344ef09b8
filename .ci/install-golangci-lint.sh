#!/usr/bin/env bash
# install-golangci-lint.sh VERSION PREFIX provides PREFIX/bin/golangci-lint.
set -euo pipefail
version=$1 prefix=$2
linter=$prefix/bin/golangci-lint

# The linter cannot read the standard library of a Go newer than its own.
suits_this_go() {
	local own_minor go_minor
	own_minor=$("$linter" version | sed 's/.* go1\.\([0-9]*\).*/\1/')
	go_minor=$(go env GOVERSION | sed 's/^go1\.\([0-9]*\).*/\1/')
	((own_minor >= go_minor))
}

if command -v micromamba >/dev/null &&
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "golangci-lint=$version" &&
	suits_this_go; then
	exit
fi

echo "Building golangci-lint $version from source, which takes a few minutes."
rm -f "$linter"
GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
