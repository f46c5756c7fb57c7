---
data:
  codemodeapi.json: '{"apiVersion":"codemode.dev/v1alpha1","kind":"CodemodeApi","metadata":{"name":"orders-mcp","namespace":"agents"},"spec":{"specUrl":"http://orders.shop.svc:8000/openapi.json","specFormat":"OpenApi","specRefreshSeconds":600,"allowedHosts":["http://orders.shop.svc:8000"],"allowPlaintextCredential":true,"credentials":[{"type":"Header","secretRef":{"name":"orders-key"},"name":"X-Api-Key"}],"policy":{"readOnly":false,"unlistedPaths":"Deny"},"limits":{"timeoutMs":30000,"memoryMb":128,"maxRequests":200,"maxResponseTokens":6000,"maxBodyMb":32,"maxConcurrentCalls":64,"callsPerSecond":1000,"callsPerWorker":1000},"callers":{"type":"Token"},"catalogGlobalName":"spec","descriptions":{},"search":{"provider":"Local"},"globals":{}}}'
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-mcp-codemode
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: orders-mcp
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: orders-mcp
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: orders-mcp
    uid: uid
    controller: true
---
metadata:
  name: orders-mcp
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: orders-mcp
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: orders-mcp
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: orders-mcp
    uid: uid
    controller: true
spec:
  type: ClusterIP
  selector:
    codemode.dev/api: orders-mcp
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
  podSelector:
    matchLabels:
      codemode.dev/api: orders-mcp
  policyTypes:
  - Ingress
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app: agent
    ports:
    - port: 8080
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: codemode-system
      podSelector:
        matchLabels:
          app.kubernetes.io/name: codemode-operator
    ports:
    - port: 9090
      protocol: TCP
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: orders-mcp
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: orders-mcp
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: orders-mcp
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: orders-mcp
    uid: uid
    controller: true
---
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      codemode.dev/api: orders-mcp
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: codemode
        app.kubernetes.io/instance: orders-mcp
        app.kubernetes.io/managed-by: codemode-operator
        codemode.dev/api: orders-mcp
      annotations:
        codemode.dev/config-digest: e91db04f0348e5ccac5aa5aab1ceeb7a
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
          runAsUser: 65532
          runAsGroup: 65532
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
          mountPath: /etc/codemode/secrets/orders-key
          readOnly: true
        - name: secret-1
          mountPath: /etc/codemode/secrets/orders-mcp-mcp-token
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
            cpu: 100m
            memory: 128Mi
          limits:
            memory: 1024Mi
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          runAsUser: 65533
          runAsGroup: 65533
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
          name: orders-mcp-codemode
        name: config
      - secret:
          secretName: orders-key
          optional: true
        name: secret-0
      - secret:
          secretName: orders-mcp-mcp-token
          optional: true
        name: secret-1
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-mcp
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: orders-mcp
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: orders-mcp
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: orders-mcp
    uid: uid
    controller: true
