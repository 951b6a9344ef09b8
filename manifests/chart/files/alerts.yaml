# Prometheus rules, for a scrape job named tidemark that honours labels.
groups:
- name: tidemark-serving
  rules:
  - alert: TidemarkDown
    expr: absent(up{job="tidemark"} == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Tidemark replica can be scraped.
      description: If none is running, nothing scales on its metrics and no namespace can be deleted. Run kubectl wpa doctor.
  - alert: TidemarkCertificateNotTrusted
    expr: min by (apiservice) (tidemark_apiservice_trusts_certificate) == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: kube-apiserver refuses Tidemark's certificate.
      description: Read the events of APIService {{ $labels.apiservice }}.
  - alert: TidemarkCABundleContested
    expr: max by (apiservice) (increase(tidemark_apiservice_ca_bundle_overwrites_total[15m])) > 2
    labels: {severity: critical}
    annotations:
      summary: Another program keeps overwriting caBundle.
      description: The events of APIService {{ $labels.apiservice }} name it. KEDA's operator needs --enable-apiservice-patching=false, which it has from 2.20.
  - alert: TidemarkCertificateExpiring
    expr: min(tidemark_serving_certificate_expiry_timestamp_seconds) - time() < 7 * 24 * 3600
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: Tidemark's certificate expires within a week.
      description: Renew it if you supplied it. Otherwise the log says why Tidemark could not.
  - alert: TidemarkDelegateFailing
    expr: |
      sum by (delegate) (rate(tidemark_delegate_requests_total{result!="Success"}[5m]))
        / sum by (delegate) (rate(tidemark_delegate_requests_total[5m])) > 0.5
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Most reads from another metrics provider fail.
      description: The result label of tidemark_delegate_requests_total says why {{ $labels.delegate }} fails.
- name: tidemark-datadog
  rules:
  - alert: TidemarkDatadogFailing
    expr: |
      sum(rate(datadog_requests{job="tidemark", status!="success"}[10m]))
        / sum(rate(datadog_requests{job="tidemark"}[10m])) > 0.5
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: Most requests to Datadog fail.
      description: Values expire, and autoscalers then hold still. Check the keys, the quota and Datadog's status.
  - alert: TidemarkQuotaShort
    # A fifth of the allowed rate is kept for first fetches and ad-hoc queries.
    expr: max(tidemark_datadog_wanted_requests_per_hour / tidemark_datadog_allowed_requests_per_hour) > 0.8
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Datadog's rate limit slows the refresh of metrics.
      description: Ask Datadog for a higher limit, remove queries, or raise --refresh-period.
- name: tidemark-scaling
  rules:
  - alert: TidemarkNoLeader
    expr: max(leader_election_master_status{job="tidemark", name="tidemark"}) == 0
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Tidemark replica holds the Lease.
      description: No WPA scales, and values go stale. The log says why the Lease cannot be taken.
  - alert: TidemarkAutoscalerInactive
    expr: max by (wpa_namespace, wpa_name) (wpa_controller_scaling_active{job="tidemark", dry_run="false"}) == 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A WPA cannot work out a replica count.
      description: Run kubectl wpa explain -n {{ $labels.wpa_namespace }} {{ $labels.wpa_name }}.
  - alert: TidemarkAutoscalerAtMaximum
    expr: |
      max by (wpa_namespace, wpa_name) (wpa_controller_replicas_scaling_proposal{job="tidemark", dry_run="false"})
        > max by (wpa_namespace, wpa_name) (wpa_controller_max_replicas{job="tidemark"})
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: A WPA needs more replicas than its maximum.
      description: Raise maxReplicas of {{ $labels.wpa_namespace }}/{{ $labels.wpa_name }}, or lower its load.
