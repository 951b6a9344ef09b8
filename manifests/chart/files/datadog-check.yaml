# The value of the pod annotation ad.datadoghq.com/tidemark.checks.
openmetrics:
  instances:
  - openmetrics_endpoint: https://%%host%%:8443/metrics
    namespace: tidemark
    metrics:
    - tidemark_.+
    - wpa_controller_.+
    - external_metrics_.+
    - rate_limit_queries_.+
    - datadog_requests
    - leader_election_master_status
    # The agent dials a pod's address, and cannot read a Secret in Tidemark's namespace.
    tls_verify: false
    tls_ignore_warning: true
    auth_token:
      reader: {type: file, path: /var/run/secrets/kubernetes.io/serviceaccount/token}
      writer: {type: header, name: Authorization, value: Bearer <TOKEN>}
