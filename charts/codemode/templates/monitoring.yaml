{{- if .Values.monitoring.podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "codemode.monitoringMetadata" . | nindent 2 }}
spec:
  namespaceSelector:
    {{- with .Values.watchNamespaces }}
    matchNames: {{ append . $.Release.Namespace | uniq | toJson }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [codemode, codemode-operator] }
  podMetricsEndpoints:
    - port: admin
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_label_codemode_dev_api], targetLabel: api }
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "codemode.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "codemode.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  codemode.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
