# With a connection Secret and no password, the operator generates one.
apiVersion: mysql.blaqkube.io/v1alpha1
kind: User
metadata:
  name: demo-app
spec:
  instance: demo
  username: app
  connectionSecret:
    name: demo-app
