# Values for KEDA's chart, so that its Datadog scaler can verify Tidemark. The scaler has no
# setting for an authority, so the operator is given it, and reads it once, when it starts.
# These lists replace any that your values have.
certificates:
  operator:
    caDirs: [/custom/ca, /etc/tidemark-ca]
volumes:
  keda:
    extraVolumes:
    - name: tidemark-ca
      configMap: {name: tidemark-ca}
    extraVolumeMounts:
    - {name: tidemark-ca, mountPath: /etc/tidemark-ca, readOnly: true}
