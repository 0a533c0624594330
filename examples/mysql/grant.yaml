apiVersion: mysql.blaqkube.io/v1alpha1
kind: Grant
metadata:
  name: demo-app-shop
spec:
  user: demo-app
  database: demo-shop
  accessMode: readWrite
