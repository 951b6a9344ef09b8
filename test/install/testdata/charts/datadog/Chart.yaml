apiVersion: v2
name: datadog
version: 1.2.3
