# Run by "make test-alerts". Each alert is quiet at the first time, and fires at the second.
rule_files: [../../../manifests/chart/files/alerts.yaml]
tests:
- name: one replica is enough
  interval: 1m
  input_series:
  - series: up{job="tidemark", pod="a"}
    values: 0x30
  - series: up{job="tidemark", pod="b"}
    values: 1x10 0x20
  alert_rule_test:
  - {alertname: TidemarkDown, eval_time: 10m}
  - alertname: TidemarkDown
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No Tidemark replica can be scraped.
        description: If none is running, nothing scales on its metrics and no namespace can be deleted. Run kubectl wpa doctor.

- name: one distrusted replica is too many
  interval: 1m
  input_series:
  - series: tidemark_apiservice_trusts_certificate{apiservice="external", pod="a"}
    values: 1x30
  - series: tidemark_apiservice_trusts_certificate{apiservice="external", pod="b"}
    values: 1 0 1x8 0x20
  alert_rule_test:
  - {alertname: TidemarkCertificateNotTrusted, eval_time: 9m}
  - alertname: TidemarkCertificateNotTrusted
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical, apiservice: external}
      exp_annotations:
        summary: kube-apiserver refuses Tidemark's certificate.
        description: Read the events of APIService external.

- name: one overwrite is no contest
  interval: 1m
  input_series:
  - series: tidemark_apiservice_ca_bundle_overwrites_total{apiservice="external"}
    values: 0x4 1x15 2+2x10
  alert_rule_test:
  - {alertname: TidemarkCABundleContested, eval_time: 15m}
  - alertname: TidemarkCABundleContested
    eval_time: 25m
    exp_alerts:
    - exp_labels: {severity: critical, apiservice: external}
      exp_annotations:
        summary: Another program keeps overwriting caBundle.
        description: The events of APIService external name it. KEDA's operator needs --enable-apiservice-patching=false, which it has from 2.20.

- name: a week and two hours are left at the start
  interval: 1m
  input_series:
  - series: tidemark_serving_certificate_expiry_timestamp_seconds
    values: 612000x240
  alert_rule_test:
  - {alertname: TidemarkCertificateExpiring, eval_time: 2h}
  - alertname: TidemarkCertificateExpiring
    eval_time: 4h
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Tidemark's certificate expires within a week.
        description: Renew it if you supplied it. Otherwise the log says why Tidemark could not.

- name: only the failing delegate is named
  interval: 1m
  input_series:
  - series: tidemark_delegate_requests_total{delegate="keda", result="Success"}
    values: 0+10x20 200x30
  - series: tidemark_delegate_requests_total{delegate="keda", result="Timeout"}
    values: 0+1x20 30+10x30
  - series: tidemark_delegate_requests_total{delegate="adapter", result="Success"}
    values: 0+10x50
  alert_rule_test:
  - {alertname: TidemarkDelegateFailing, eval_time: 20m}
  - alertname: TidemarkDelegateFailing
    eval_time: 45m
    exp_alerts:
    - exp_labels: {severity: warning, delegate: keda}
      exp_annotations:
        summary: Most reads from another metrics provider fail.
        description: The result label of tidemark_delegate_requests_total says why keda fails.

- name: the Cluster Agent's series of the same name do not count
  interval: 1m
  input_series:
  - series: datadog_requests{job="tidemark", status="success"}
    values: 0+2x20 40x30
  - series: datadog_requests{job="tidemark", status="rate_limit_error"}
    values: 0x20 2+2x30
  - series: datadog_requests{job="cluster-agent", status="rate_limit_error"}
    values: 0+9x50
  alert_rule_test:
  - {alertname: TidemarkDatadogFailing, eval_time: 20m}
  - alertname: TidemarkDatadogFailing
    eval_time: 45m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: Most requests to Datadog fail.
        description: Values expire, and autoscalers then hold still. Check the keys, the quota and Datadog's status.

- name: the demand outgrows the allowance
  interval: 1m
  input_series:
  - series: tidemark_datadog_wanted_requests_per_hour
    values: 900x40 1000x40
  - series: tidemark_datadog_allowed_requests_per_hour
    values: 1200x80
  alert_rule_test:
  - {alertname: TidemarkQuotaShort, eval_time: 40m}
  - alertname: TidemarkQuotaShort
    eval_time: 75m
    exp_alerts:
    - exp_labels: {severity: warning}
      exp_annotations:
        summary: Datadog's rate limit slows the refresh of metrics.
        description: Ask Datadog for a higher limit, remove queries, or raise --refresh-period.

- name: a follower is no fault
  interval: 1m
  input_series:
  - series: leader_election_master_status{job="tidemark", name="tidemark", pod="a"}
    values: 0x30
  - series: leader_election_master_status{job="tidemark", name="tidemark", pod="b"}
    values: 1x10 0x20
  alert_rule_test:
  - {alertname: TidemarkNoLeader, eval_time: 10m}
  - alertname: TidemarkNoLeader
    eval_time: 20m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No Tidemark replica holds the Lease.
        description: No WPA scales, and values go stale. The log says why the Lease cannot be taken.

- name: a WPA in dry run wakes no one
  interval: 1m
  input_series:
  - series: wpa_controller_scaling_active{job="tidemark", wpa_namespace="shop", wpa_name="web", dry_run="false"}
    values: 1x20 0x20
  - series: wpa_controller_scaling_active{job="tidemark", wpa_namespace="shop", wpa_name="trial", dry_run="true"}
    values: 0x40
  alert_rule_test:
  - {alertname: TidemarkAutoscalerInactive, eval_time: 20m}
  - alertname: TidemarkAutoscalerInactive
    eval_time: 40m
    exp_alerts:
    - exp_labels: {severity: warning, wpa_namespace: shop, wpa_name: web}
      exp_annotations:
        summary: A WPA cannot work out a replica count.
        description: Run kubectl wpa explain -n shop web.

- name: needing exactly the maximum is fine
  interval: 1m
  input_series:
  - series: wpa_controller_replicas_scaling_proposal{job="tidemark", wpa_namespace="shop", wpa_name="web", dry_run="false", metric_name="load"}
    values: 10x40 14x40
  - series: wpa_controller_max_replicas{job="tidemark", wpa_namespace="shop", wpa_name="web", dry_run="false"}
    values: 10x80
  alert_rule_test:
  - {alertname: TidemarkAutoscalerAtMaximum, eval_time: 40m}
  - alertname: TidemarkAutoscalerAtMaximum
    eval_time: 75m
    exp_alerts:
    - exp_labels: {severity: warning, wpa_namespace: shop, wpa_name: web}
      exp_annotations:
        summary: A WPA needs more replicas than its maximum.
        description: Raise maxReplicas of shop/web, or lower its load.
