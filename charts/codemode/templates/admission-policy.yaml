{{- if .Values.admissionPolicy.enabled }}
{{- /*
One check in each validation, since an expression's cost limit allows only two. The CRD holds both lists to 8 items.
api/src/mounts.rs lists the same fields.
*/ -}}
{{- $secrets := list "secretRef" "specCredential.?secretRef" "proxy.?secretRef" "callers.?tlsSecretRef" "search.?secretRef" }}
{{- range until 8 }}
{{- $secrets = concat $secrets (list (printf "credentials[?%d].?secretRef" .) (printf "pod.?imagePullSecrets[?%d]" .)) }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .Release.Name }}-references
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - { apiGroups: [codemode.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [codemodeapis] }
  validations:
    {{- range $kind, $fields := dict "Secret" $secrets "ConfigMap" (list "specConfigMapRef" "caBundleRef") }}
    {{- range $fields }}
    - expression: >-
        object.spec.?{{ . }}.?name.optMap(name,
        authorizer.group('').resource('{{ lower $kind }}s').namespace(request.namespace).name(name).check('get').allowed()).orValue(true)
      messageExpression: >-
        'you may not read {{ $kind }} ' + object.spec.?{{ . }}.?name.orValue('') + ', so you may not name it in a CodemodeApi'
      reason: Forbidden
    {{- end }}
    {{- end }}
    - expression: >-
        !has(object.spec.serviceAccount) || authorizer.group('').resource('serviceaccounts').subresource('token')
        .namespace(request.namespace).name(object.spec.serviceAccount.name).check('create').allowed()
      messageExpression: >-
        'you may not create tokens for service account ' + object.spec.serviceAccount.name + ', so you may not name it in a CodemodeApi'
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .Release.Name }}-references
spec:
  policyName: {{ .Release.Name }}-references
  validationActions: [Deny]
{{- end }}
