apiVersion: v1
kind: ConfigMap
metadata:
  namespace: tidemark
  name: tidemark-scales-17
  labels: {tidemark.dev/scales: history}
binaryData:
  web.v1.json.gz: H4sIAAAAAAACA12PMQvCMBCFd39FOXCLkEarNJu7m7pYOpxtlEDThOQsSOl/N43SQbjlHu/e964agbRRIEFwcdjw7Ybnl1xIzuPcgMHDWwNyx4AsyD0Dr7B9J8Eo8roJIKsRekwZncU23gzYvVKkKOI25wdC4/4guSzKH8TZoEnbPjqOdzuoWfI2qqoFWU41g0DKfVGxQEjOc4OdurqTNpqWouVSNEIDPucaBV9nSBlm6dOpnurVBzHFGTn3AAAA
