{{- define "codemode.name" -}}
{{ printf "%s-operator" .Release.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "codemode.selector" -}}
app.kubernetes.io/name: codemode-operator
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "codemode.image" -}}
{{ .Values.image.repository }}{{ with .Values.image.digest }}@{{ . }}{{ else }}:{{ .Values.image.tag }}{{ end }}
{{- end }}

{{/* For objects in the release's namespace. */}}
{{- define "codemode.metadata" -}}
name: {{ include "codemode.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "codemode.selector" . | nindent 2 }}
{{- end }}

{{- define "codemode.monitoringMetadata" -}}
{{ include "codemode.metadata" . }}
{{- with .Values.monitoring.labels }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* Takes the root context, a role's kind and name, and its namespace if it has one. */}}
{{- define "codemode.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "codemode.name" .root }}, namespace: {{ .root.Release.Namespace | quote }} }
{{- end }}
