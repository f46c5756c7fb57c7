# The cluster's own core API. What agents may do is what the Role grants.
apiVersion: v1
kind: ServiceAccount
metadata: { name: agent }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: agent }
rules:
  - { apiGroups: [""], resources: [pods, pods/log, services, events], verbs: [get, list] }
  - { apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: agent }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: agent }
subjects: [{ kind: ServiceAccount, name: agent }]
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: cluster }
spec:
  specUrl: https://kubernetes.default.svc/openapi/v3/api/v1
  specCredential: { type: ServiceAccountToken }
  allowedHosts: [kubernetes.default.svc]
  caBundleRef: { name: kube-root-ca.crt }
  serviceAccount: { name: agent }
  credentials: [{ type: ServiceAccountToken }]
