---
data:
  codemodeapi.json: '{"apiVersion":"codemode.dev/v1alpha1","kind":"CodemodeApi","metadata":{"name":"weather","namespace":"agents"},"spec":{"specUrl":"https://weather.example.com/openapi.json","specFormat":"OpenApi","specRefreshSeconds":600,"allowedHosts":["weather.example.com"],"allowPlaintextCredential":false,"policy":{"readOnly":false,"unlistedPaths":"Deny"},"limits":{"timeoutMs":30000,"memoryMb":128,"maxRequests":200,"maxResponseTokens":6000,"maxBodyMb":32,"maxConcurrentCalls":64,"callsPerSecond":1000,"callsPerWorker":1000},"callers":{"type":"Token"},"catalogGlobalName":"spec","descriptions":{},"search":{"provider":"Local"},"globals":{}}}'
apiVersion: v1
kind: ConfigMap
metadata:
  name: weather-codemode
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: weather
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: weather
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: weather
    uid: uid
    controller: true
---
metadata:
  name: weather
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: weather
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: weather
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: weather
    uid: uid
    controller: true
spec:
  type: ClusterIP
  selector:
    codemode.dev/api: weather
  ports:
  - name: mcp
    port: 8080
    targetPort: mcp
    protocol: TCP
    appProtocol: http
apiVersion: v1
kind: Service
---
spec:
  selector:
    matchLabels:
      codemode.dev/api: weather
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weather
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: weather
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: weather
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: weather
    uid: uid
    controller: true
---
spec:
  replicas: 2
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      codemode.dev/api: weather
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: codemode
        app.kubernetes.io/instance: weather
        app.kubernetes.io/managed-by: codemode-operator
        codemode.dev/api: weather
      annotations:
        codemode.dev/config-digest: 1950e042e5f613b1767af521a78d65b7
        kubectl.kubernetes.io/default-container: gate
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 55
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: gate
        image: localhost/codemode:dev
        imagePullPolicy: IfNotPresent
        env:
        - name: CODEMODE_MEMORY_BYTES
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: '1'
        resources:
          requests:
            cpu: 50m
            memory: 192Mi
          limits:
            memory: 768Mi
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        args:
        - gate
        ports:
        - name: mcp
          containerPort: 8080
        - name: admin
          containerPort: 9090
        readinessProbe:
          httpGet:
            path: /readyz
            port: admin
          periodSeconds: 1
          timeoutSeconds: 3
          failureThreshold: 2
        livenessProbe:
          httpGet:
            path: /healthz
            port: admin
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        volumeMounts:
        - name: socket
          mountPath: /run/codemode
        - name: config
          mountPath: /etc/codemode/config
          readOnly: true
        - name: secret-0
          mountPath: /etc/codemode/secrets/weather-mcp-token
          readOnly: true
      - name: sandbox
        image: localhost/codemode:dev
        imagePullPolicy: IfNotPresent
        env:
        - name: CODEMODE_MEMORY_BYTES
          valueFrom:
            resourceFieldRef:
              resource: limits.memory
              divisor: '1'
        resources:
          requests:
            cpu: 500m
            memory: 128Mi
          limits:
            memory: 1024Mi
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        args:
        - sandbox
        - --socket
        - /run/codemode/sandbox.sock
        volumeMounts:
        - name: socket
          mountPath: /run/codemode
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 1Mi
        name: socket
      - configMap:
          name: weather-codemode
        name: config
      - secret:
          secretName: weather-mcp-token
          optional: true
        name: secret-0
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            codemode.dev/api: weather
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weather
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: weather
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: weather
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: weather
    uid: uid
    controller: true
