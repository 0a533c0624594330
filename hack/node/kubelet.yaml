apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: false}
  x509: {clientCAFile: /run/node/pki/ca.crt}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
failSwapOn: false
# Works without CAP_SYS_RESOURCE.
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /run/node/flex
# Changed Secrets and ConfigMaps reach pods in seconds, not in a minute.
syncFrequency: 5s
# No image can be pulled again, and the host's disk is not ours to manage.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: "0%", imagefs.available: "0%"}
