#!/usr/bin/env bash
# Prints the path of a C compiler, which the race detector needs, obtaining one first if need be.
set -euo pipefail
prefix=$(cd "$(dirname "$0")/.." && pwd)/bin/gcc

command -v "$(go env CC)" && exit
if [[ ! -x $prefix/bin/gcc ]] && ! micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge gcc >&2; then
	echo "The race detector needs a C compiler. Install gcc or clang, or put micromamba on the PATH." >&2
	exit 1
fi
echo "$prefix/bin/gcc"
