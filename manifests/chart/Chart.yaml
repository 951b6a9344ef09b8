apiVersion: v2
name: tidemark
description: Datadog metrics for Kubernetes autoscalers, and a WatermarkPodAutoscaler controller
type: application
# "make dist" replaces both.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.27.0-0"
keywords: [autoscaling, datadog, external-metrics, hpa]
