# Needs your bucket's name, and a Secret:
#   kubectl create secret generic archive --from-literal=id=... --from-literal=key=...
apiVersion: mysql.blaqkube.io/v1alpha1
kind: Store
metadata:
  name: archive
spec:
  bucket: dumps
  prefix: /mysql
  # For a compatible server. Without these two, the bucket is Amazon's.
  endpoint: http://s3.storage.svc:8333
  pathStyle: true
  envs:
    - name: AWS_ACCESS_KEY_ID
      valueFrom: {secretKeyRef: {name: archive, key: id}}
    - name: AWS_SECRET_ACCESS_KEY
      valueFrom: {secretKeyRef: {name: archive, key: key}}
