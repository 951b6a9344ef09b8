#!/usr/bin/env bash
# build-release.sh COMMIT prints a folder with that commit's programs and chart, building them first if need be.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/bin/release-$1

if [[ ! -d $folder ]]; then
	mkdir -p bin
	source=$(mktemp -d "$folder.XXXXXX")
	trap 'rm -rf "$source"' EXIT
	git archive "$1" | tar -x -C "$source"
	CGO_ENABLED=0 go build -C "$source" -buildvcs=false -tags=grpcnotrace -ldflags='-s -w' -o built/ ./cmd/tidemark ./cmd/kubectl-wpa
	git archive --prefix=tidemark/ --output="$source/built/chart.tgz" "$1:manifests/chart"
	mv "$source/built" "$folder"
fi
echo "$folder"
