#!/usr/bin/env bash
# Fails if generated files or go.mod are out of date. It generates into a copy
# of the tree, so uncommitted work is checked too and is never overwritten.
# Run it through "make verify", which puts the generators and helm on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
fail() {
	echo "$1" >&2
	status=1
}

go mod tidy -diff || fail "go.mod is out of date: run go mod tidy."
go mod tidy -C .ci/tools -diff || fail ".ci/tools/go.mod is out of date: run go mod tidy there."

# openapi-gen writes code against its own module's types.
openapi=$(go list -m k8s.io/kube-openapi)
[[ $(go list -C .ci/tools -m k8s.io/kube-openapi) == "$openapi" ]] ||
	fail ".ci/tools/go.mod must require $openapi, as go.mod does."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar -cf - --exclude=./.git --exclude=./bin --exclude=./dist . | tar -xf - -C "$copy"
go generate -C "$copy" ./...
"$copy/manifests/render.sh"
diff -ru -x .git -x bin -x dist . "$copy" || fail "Generated files are out of date: run make generate."

exit "$status"
