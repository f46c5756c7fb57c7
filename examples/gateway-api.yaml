# Behind a Gateway named "public". Needs the Gateway API's CRDs.
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: maps }
spec:
  specUrl: https://maps.example.com/openapi.json
  allowedHosts: [maps.example.com]
  callers: { publicUrl: "https://maps-mcp.example.com/mcp" }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: maps }
spec:
  parentRefs: [{ name: public }]
  hostnames: [maps-mcp.example.com]
  rules:
    - backendRefs: [{ name: maps, port: 8080 }]
      timeouts: { request: 60s }
