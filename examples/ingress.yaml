# Behind an Ingress. Any pod can answer any request, so no affinity is needed. Give the controller a read timeout above
# limits.timeoutMs.
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: library }
spec:
  specUrl: https://library.example.com/openapi.json
  allowedHosts: [library.example.com]
  callers: { publicUrl: "https://library-mcp.example.com/mcp" }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: library }
spec:
  tls:
    - { hosts: [library-mcp.example.com], secretName: library-mcp-tls }
  rules:
    - host: library-mcp.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: library, port: { name: mcp } } } }
