apiVersion: mysql.blaqkube.io/v1alpha1
kind: Database
metadata:
  name: demo-shop
spec:
  instance: demo
  name: shop
