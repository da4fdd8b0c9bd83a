# DNS. node/cluster.sh fills in the image and the node.
apiVersion: v1
kind: Namespace
metadata: {name: plain-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: names, namespace: plain-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: plain-names}
rules:
  - {apiGroups: [""], resources: [services, namespaces], verbs: [list, watch]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: plain-names}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plain-names}
subjects: [{kind: ServiceAccount, name: names, namespace: plain-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: names, namespace: plain-system}
data:
  # The machines are offline, so there is nowhere to forward to.
  Corefile: |
    .:53 {
        errors
        kubernetes cluster.local in-addr.arpa
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: names, namespace: plain-system}
spec:
  replicas: 1
  selector: {matchLabels: {app: names}}
  template:
    metadata: {labels: {app: names}}
    spec:
      # On the control plane, DNS outlasts any worker.
      nodeName: "@NODE@"
      tolerations: [{operator: Exists}]
      priorityClassName: system-cluster-critical
      serviceAccountName: names
      dnsPolicy: Default
      containers:
        - name: names
          image: "@IMAGE@"
          args: [-conf, /etc/names/Corefile]
          volumeMounts: [{name: config, mountPath: /etc/names}]
      volumes: [{name: config, configMap: {name: names}}]
---
apiVersion: v1
kind: Service
metadata: {name: names, namespace: plain-system}
spec:
  clusterIP: 10.43.0.53
  selector: {app: names}
  ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53, protocol: TCP}]
