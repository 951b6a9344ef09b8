certificates:
  operator: {}
volumes:
  keda: {extraVolumes: [], extraVolumeMounts: []}
