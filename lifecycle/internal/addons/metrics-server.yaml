apiVersion: v1
kind: ServiceAccount
metadata:
  name: drydock-metrics-server
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drydock-metrics-server
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, watch]
  # It has the API server check who is asking.
  - apiGroups: [authentication.k8s.io, authorization.k8s.io]
    resources: [tokenreviews, subjectaccessreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drydock-metrics-server
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drydock-metrics-server
subjects:
  - kind: ServiceAccount
    name: drydock-metrics-server
    namespace: kube-system
---
apiVersion: v1
kind: Service
metadata:
  name: drydock-metrics-server
  namespace: kube-system
spec:
  selector:
    app.kubernetes.io/name: drydock-metrics-server
  ports:
    - {name: https, port: 443, targetPort: 10250}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drydock-metrics-server
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: drydock-metrics-server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drydock-metrics-server
      annotations:
        # Marks the pod as one that a start retries after a crash.
        drydock.internal/revision: metrics-server
    spec:
      serviceAccountName: drydock-metrics-server
      # Only a preference, so that a drain can move it.
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: drydock.internal/primary, operator: Exists}
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      terminationGracePeriodSeconds: 2
      volumes:
        - name: certificates
          emptyDir: {}
      containers:
        # The image and the API server's address are filled in.
        - name: metrics-server
          imagePullPolicy: IfNotPresent
          args:
            - --secure-port=10250
            - --cert-dir=/certificates
            # The shortest that it takes. It is ready after two readings.
            - --metric-resolution=10s
            - --kubelet-request-timeout=8s
            - --kubelet-preferred-address-types=InternalIP
            # Kubelets sign their own serving certificates.
            - --kubelet-insecure-tls
          volumeMounts:
            - {name: certificates, mountPath: /certificates}
          readinessProbe:
            httpGet: {path: /readyz, port: 10250, scheme: HTTPS}
            periodSeconds: 1
            timeoutSeconds: 10
            failureThreshold: 30
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.metrics.k8s.io
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service:
    name: drydock-metrics-server
    namespace: kube-system
