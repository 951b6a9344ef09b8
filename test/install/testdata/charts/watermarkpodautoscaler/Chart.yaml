apiVersion: v2
name: watermarkpodautoscaler
version: 1.2.3
