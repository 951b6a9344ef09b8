#!/usr/bin/env bash
# Has the given promtool parse the Grafana dashboard's queries. It reads only rules, so each becomes one.
set -euo pipefail
cd "$(dirname "$0")/.."

rules=$(mktemp)
trap 'rm -f "$rules"' EXIT
{
	printf 'groups:\n- name: dashboard\n  rules:\n'
	grep -E -o '"expr": "([^"\\]|\\.)*"' manifests/chart/files/grafana-dashboard.json |
		sed -e 's/[$]__rate_interval/5m/g' -e 's/.*/  - {record: panel, &}/'
} >"$rules"
"$1" check rules --lint=none "$rules"
