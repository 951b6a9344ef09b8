apiVersion: v2
name: keda
version: 1.2.3
