# A public API with two to ten pods. The autoscaler sets spec.replicas, so leave that out of later applies.
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: weather }
spec:
  specUrl: https://weather.example.com/openapi.json
  allowedHosts: [weather.example.com]
  replicas: 2
  pod:
    sandboxResources: { requests: { cpu: 500m } }
    topologySpreadConstraints:
      - { maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: weather }
spec:
  scaleTargetRef: { apiVersion: codemode.dev/v1alpha1, kind: CodemodeApi, name: weather }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: ContainerResource
      containerResource: { name: cpu, container: sandbox, target: { type: Utilization, averageUtilization: 70 } }
