apiVersion: v1
kind: ConfigMap
metadata:
  name: tidemark-state-0
  namespace: tidemark
  labels:
    tidemark.dev/state: values
binaryData:
  v1.json.gz: H4sIAAAAAAACA6tWyswxCPKIDy1ONDAICorwCCowN7JUslIwMaoFAFDRFYQcAAAA
