{{- $name := include "codemode.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "codemode.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-election
  namespace: {{ .Release.Namespace | quote }}
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [codemode-operator], verbs: [get, update] }
---
{{ include "codemode.binding" (dict "root" . "kind" "Role" "name" (print $name "-election") "namespace" .Release.Namespace) }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ . | quote }}
  {{- end }}
rules:
  - { apiGroups: [codemode.dev], resources: [codemodeapis], verbs: [list, watch] }
  - { apiGroups: [codemode.dev], resources: [codemodeapis/status], verbs: [patch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch] }
  - { apiGroups: [""], resources: [services, configmaps], verbs: [get, list, watch, create, patch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  - { apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch] }
  # Any other verb, patch too, would reveal them.
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
---
{{ include "codemode.binding" (dict "root" $ "kind" $kind "name" $name "namespace" $namespace) }}
{{- end }}
