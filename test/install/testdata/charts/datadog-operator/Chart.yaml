apiVersion: v2
name: datadog-operator
version: 1.2.3
