#!/usr/bin/env bash
# Prints the path of promtool, obtaining it first if need be. Any version since
# 2.42 will do. conda-forge's prometheus package does not include it.
set -euo pipefail
readonly module_version=v0.316.0
prefix=$(cd "$(dirname "$0")/.." && pwd)/bin/promtool

# Unpacks the package, which needs no root and starts no server.
from_debian() (
	command -v apt-get >/dev/null || exit
	scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch" || exit
	# A new machine has no package lists, and private ones need no root either.
	apt=(apt-get -qq -o "Dir::State::lists=$scratch/lists" -o "Dir::Cache=$scratch")
	mkdir -p lists/partial && "${apt[@]}" update || exit
	# It has a package of its own from Debian 13 on.
	"${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus || exit
	dpkg-deb --extract ./*.deb . && mkdir -p "$prefix" && mv usr/bin/promtool "$prefix/"
)

from_source() {
	echo "Building promtool from source, which takes several minutes."
	CGO_ENABLED=0 GOBIN=$prefix go install "github.com/prometheus/prometheus/cmd/promtool@$module_version"
}

command -v promtool && exit
[[ -x $prefix/promtool ]] || from_debian >&2 || from_source >&2
echo "$prefix/promtool"
