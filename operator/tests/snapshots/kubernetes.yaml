---
data:
  codemodeapi.json: '{"apiVersion":"codemode.dev/v1alpha1","kind":"CodemodeApi","metadata":{"name":"cluster","namespace":"agents"},"spec":{"specUrl":"https://kubernetes.default.svc/openapi/v3/api/v1","specFormat":"OpenApi","specRefreshSeconds":600,"specCredential":{"type":"ServiceAccountToken"},"allowedHosts":["kubernetes.default.svc"],"allowPlaintextCredential":false,"credentials":[{"type":"ServiceAccountToken"}],"caBundleRef":{"name":"kube-root-ca.crt"},"policy":{"readOnly":false,"unlistedPaths":"Deny"},"limits":{"timeoutMs":30000,"memoryMb":128,"maxRequests":200,"maxResponseTokens":6000,"maxBodyMb":32,"maxConcurrentCalls":64,"callsPerSecond":1000,"callsPerWorker":1000},"callers":{"type":"Token"},"catalogGlobalName":"spec","descriptions":{},"search":{"provider":"Local"},"serviceAccount":{"name":"agent"},"globals":{}}}'
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-codemode
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: cluster
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: cluster
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: cluster
    uid: uid
    controller: true
---
metadata:
  name: cluster
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: cluster
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: cluster
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: cluster
    uid: uid
    controller: true
spec:
  type: ClusterIP
  selector:
    codemode.dev/api: cluster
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
  revisionHistoryLimit: 3
  selector:
    matchLabels:
      codemode.dev/api: cluster
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: codemode
        app.kubernetes.io/instance: cluster
        app.kubernetes.io/managed-by: codemode-operator
        codemode.dev/api: cluster
      annotations:
        codemode.dev/config-digest: 92671244e87c06b2913c0fc1f6db8b9a
        kubectl.kubernetes.io/default-container: gate
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      serviceAccountName: agent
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
          mountPath: /etc/codemode/secrets/cluster-mcp-token
          readOnly: true
        - name: configmap-1
          mountPath: /etc/codemode/configmaps/kube-root-ca.crt
          readOnly: true
        - name: serviceaccount-2
          mountPath: /etc/codemode/serviceaccount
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
          name: cluster-codemode
        name: config
      - secret:
          secretName: cluster-mcp-token
          optional: true
        name: secret-0
      - configMap:
          name: kube-root-ca.crt
          optional: true
        name: configmap-1
      - projected:
          sources:
          - serviceAccountToken:
              path: token
              expirationSeconds: 3600
          - configMap:
              name: kube-root-ca.crt
              optional: true
        name: serviceaccount-2
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cluster
  namespace: agents
  labels:
    app.kubernetes.io/name: codemode
    app.kubernetes.io/instance: cluster
    app.kubernetes.io/managed-by: codemode-operator
    codemode.dev/api: cluster
  ownerReferences:
  - apiVersion: codemode.dev/v1alpha1
    kind: CodemodeApi
    name: cluster
    uid: uid
    controller: true
