# One image runs the operator, and the gate and sandbox of every API. `make image` builds it.
image:
  repository: localhost/codemode
  tag: dev
  # Such as sha256:…. It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of pull secrets. Each must exist here and in every namespace that has a CodemodeApi.
  pullSecrets: []

# Operator replicas. One leads; the others wait to take over.
replicas: 2

# Namespaces to serve, each with a Role. Empty means all, with a ClusterRole.
watchNamespaces: []

# Leaves user ids to OpenShift, for the operator and for every API's pods.
openshift: false

crd:
  # The CRD is upgraded with the chart, and kept on uninstall.
  install: true

admissionPolicy:
  # Refuses a CodemodeApi that names a Secret or ConfigMap which its author may not read, or a service account whose
  # tokens they may not create. Without it, whoever may create a CodemodeApi can send any Secret of its namespace to
  # a host of their own.
  enabled: true

# These are for the operator's pods. An API's pods take theirs from its spec.pod.
resources:
  requests: { cpu: 20m, memory: 48Mi }
  limits: { memory: 256Mi }
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

monitoring:
  # A PodMonitor for the operator and every gate. Needs the Prometheus Operator.
  podMonitor: false
  # A PrometheusRule with the alerts of files/alerts.yaml. Needs the Prometheus Operator.
  alerts: false
  # A ConfigMap with files/dashboard.json, labelled for Grafana's sidecar.
  dashboard: false
  # Added to those three, for whatever selects them.
  labels: {}
