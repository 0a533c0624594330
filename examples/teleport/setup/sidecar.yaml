# The operator beside an auth server, with the administrator's rights and no identity file. Copy its init
# container, its container and its volume into your own auth server's pod; docs/teleport.md has the RBAC.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: teleport-auth
spec:
  serviceName: teleport-auth
  selector:
    matchLabels: {app: teleport-auth}
  template:
    metadata:
      labels: {app: teleport-auth}
    spec:
      serviceAccountName: teleport
      initContainers:
        - name: copy-operator
          image: localhost/quintet/teleport-operator:dev
          args: [copy-to, /quintet/teleport-operator]
          volumeMounts:
            - {name: operator, mountPath: /quintet}
      containers:
        - name: teleport
          image: &teleport registry.example.com/teleport:13.2.2
          volumeMounts:
            - &config {name: config, mountPath: /etc/teleport, readOnly: true}
            - &data {name: data, mountPath: /var/lib/teleport}
        - name: operator
          image: *teleport
          command: [/quintet/teleport-operator, --tctl-config=/etc/teleport/teleport.yaml, --leader-elect]
          volumeMounts:
            - *config
            - *data
            - {name: operator, mountPath: /quintet, readOnly: true}
      volumes:
        - {name: operator, emptyDir: {}}
        - {name: config, configMap: {name: teleport-auth}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
