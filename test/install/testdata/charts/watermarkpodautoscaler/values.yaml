datadogCRDs:
  crds: {datadogMonitors: true}
