#!/usr/bin/env bash
# Copies the CRDs into the chart, and renders install.yaml from it.
# Run it through "make generate", which puts helm on the PATH.
set -euo pipefail
cd "$(dirname "$0")"

rm -f chart/files/crds/*.yaml
cp crds/*.yaml chart/files/crds/

# Without the CRDs, so that "kubectl delete -f" cannot take anyone's objects with it.
objects=$(helm template tidemark chart --namespace tidemark --kube-version 1.30.0 --set installCRDs=false | sed -e '/^# Source: /d' -e '/^$/d')

cat >install.yaml <<EOF
# Generated from manifests/chart by "make generate". DO NOT EDIT.
#
# The CRDs and the keys are separate: see docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: tidemark
  labels:
    pod-security.kubernetes.io/enforce: restricted
$objects
EOF
