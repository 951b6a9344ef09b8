#!/usr/bin/env bash
# Prints the folder that holds etcd and the Kubernetes programs, obtaining them
# first if need be. Progress goes to standard error.
#
#   fetch.sh          $TIDEMARK_KUBE_BINARIES, else conda-forge's, else built
#   fetch.sh source   built from the Go modules pinned beside this script
set -euo pipefail

readonly programs=(etcd kube-apiserver kube-controller-manager kube-scheduler kubectl)
readonly conda_kubernetes=1.34.3 conda_etcd=3.4.16

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tidemark

pinned() {
	awk -v module="$1" '$1 == module && $2 ~ /^v/ { print $2 }' "$here/go.mod"
}

require_programs_in() {
	for program in "${programs[@]}"; do
		if [[ ! -x $1/$program ]]; then
			echo "$program is missing from $1" >&2
			return 1
		fi
	done
}

install_from_conda() {
	echo "Installing Kubernetes $conda_kubernetes and etcd $conda_etcd from conda-forge."
	micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
		"kubernetes-server=$conda_kubernetes" "kubernetes-client=$conda_kubernetes" "etcd=$conda_etcd"
}

build_from_source() {
	local version major minor package step=0
	version=$(pinned k8s.io/kubernetes)
	IFS=. read -r major minor _ <<<"${version#v}"
	# Unstamped programs call themselves v0.0.0, which kubectl and helm refuse.
	local stamp=k8s.io/component-base/version
	local ldflags="-s -w -X $stamp.gitVersion=$version -X $stamp.gitMajor=$major -X $stamp.gitMinor=$minor"

	echo "Building Kubernetes $version and etcd, once: about 15 CPU-minutes and 4 GB of Go cache."
	for program in "${programs[@]}"; do
		package=k8s.io/kubernetes/cmd/$program
		[[ $program == etcd ]] && package=go.etcd.io/etcd/server/v3
		step=$((step + 1))
		echo "[$step/${#programs[@]}] $program"
		CGO_ENABLED=0 go build -C "$here" -v -ldflags "$ldflags" -o "$1/bin/$program" "$package" 2>&1 |
			summarise_build || return
	done
}

# go build -v prints one import path a line. Anything else is a message.
summarise_build() {
	local line count=0
	while IFS= read -r line; do
		if [[ $line == *[[:space:]]* ]]; then
			echo "      $line"
		elif ((++count % 100 == 0)); then
			echo "      $count packages compiled"
		fi
	done
}

# obtain NAME INSTALLER fills a private folder and then links NAME to it, so
# that an interrupted or concurrent run never leaves a partial one in use.
obtain() {
	local link=$cache/$1
	if [[ ! -d $link ]]; then
		mkdir -p "$cache" && unfinished=$(mktemp -d "$link.XXXXXX") || return
		"$2" "$unfinished/prefix" >&2 && require_programs_in "$unfinished/prefix/bin" || return
		[[ -L $link && ! -d $link ]] && rm "$link"
		ln -sn "$unfinished/prefix/bin" "$link" 2>/dev/null && unfinished=
	fi
	require_programs_in "$link" && echo "$link"
}

unfinished=
trap 'rm -rf "$unfinished"' EXIT

case ${1:-} in
source) ;;
"")
	if [[ -n ${TIDEMARK_KUBE_BINARIES:-} ]]; then
		require_programs_in "$TIDEMARK_KUBE_BINARIES"
		cd "$TIDEMARK_KUBE_BINARIES" && pwd
		exit
	fi
	if command -v micromamba >/dev/null; then
		obtain "conda-kubernetes-$conda_kubernetes-etcd-$conda_etcd" install_from_conda && exit
		echo "conda-forge did not provide them; falling back to source." >&2
		rm -rf "$unfinished"
	fi
	;;
*)
	echo "usage: $0 [source]" >&2
	exit 2
	;;
esac
obtain "source-kubernetes-$(pinned k8s.io/kubernetes)-etcd-$(pinned go.etcd.io/etcd/server/v3)" build_from_source
