# Extends the WPA of the same name. Every part is optional.
apiVersion: tidemark.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: web
spec:
  pause: {scaleUp: false, scaleDown: false}
  fallback: {after: 5m, replicas: 10}
  schedules:
  - {name: office, start: "0 8 * * 1-5", duration: 10h, timeZone: Europe/Paris, minReplicas: 10, maxReplicas: 80}
  - {name: sale, from: "2027-11-26T00:00:00Z", until: "2027-11-30T00:00:00Z", minReplicas: 40}
  scaleToZero: {after: 15m}
  scaleInProtection:
    query: "sum:jobs.running{service:web} by {pod_name}"
