# Three replicas of the service on PostgreSQL, and two runners. UNTRIED ON A CLUSTER: it has only been
# checked against Kubernetes' schemas. docs/guides/runners.md says how to make the image and the secrets.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ranproof
data:
  config.yml: |
    public_url: https://ranproof.example
    github:
      app_id: 123456
      private_key_file: /etc/ranproof/secrets/app.pem
      webhook_secret_file: /etc/ranproof/secrets/webhook-secret
    runners:
      identity_file: /etc/ranproof/secrets/service.pem
      addresses:
        ranproof-runner-0: ranproof-runner-0.ranproof-runner:7443
        ranproof-runner-1: ranproof-runner-1.ranproof-runner:7443
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ranproof
spec:
  replicas: 3
  selector:
    matchLabels: {app: ranproof}
  template:
    metadata:
      labels: {app: ranproof}
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set variables called RANPROOF_*, which is where settings come from.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # more than shutdown_timeout
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: ranproof}
      containers:
        - name: service
          image: ranproof:0.1.0
          args: [serve]
          env:
            - {name: RANPROOF_CONFIG, value: /etc/ranproof/config/config.yml}
            - name: RANPROOF_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: ranproof, key: database-url}
          ports:
            - {name: http, containerPort: 8080}
          # /healthz fails once the service is stopping, which is no reason to kill it.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: http}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 150
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ranproof/config, readOnly: true}
            - {name: secrets, mountPath: /etc/ranproof/secrets, readOnly: true}
            - {name: scratch, mountPath: /var/lib/ranproof, subPath: data}
            - {name: scratch, mountPath: /tmp, subPath: tmp}
      volumes:
        - name: config
          configMap: {name: ranproof}
        - name: secrets
          secret: {secretName: ranproof, defaultMode: 288} # 0440
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: ranproof
spec:
  selector: {app: ranproof}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ranproof
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: ranproof}
---
# A runner keeps its name and its disk, and so its workspaces.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ranproof-runner
spec:
  replicas: 2
  serviceName: ranproof-runner
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: ranproof-runner}
  template:
    metadata:
      labels: {app: ranproof-runner}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostUsers: false # which an unmasked /proc requires
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or each start would change the modes of workspaces' files
      # As a sidecar, the runner is stopped only after the tunnel has let its jobs end.
      initContainers:
        - name: runner
          image: ranproof:0.1.0
          restartPolicy: Always
          # Only a privileged container may make cgroups, so steps get rlimits, and share the limit below.
          args:
            - runner
            - --socket
            - /run/ranproof/runner.sock
            - --client-uid
            - "10001"
            - --state-dir
            - /var/lib/ranproof-runner/state
            - --allow-rlimits
          startupProbe:
            exec:
              command: [test, -S, /run/ranproof/runner.sock]
            periodSeconds: 1
            failureThreshold: 120
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          # The runtime's own filters forbid the namespaces that sandboxes are made of.
          securityContext:
            runAsUser: 10002
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            procMount: Unmasked
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
          volumeMounts:
            - {name: socket, mountPath: /run/ranproof}
            - {name: state, mountPath: /var/lib/ranproof-runner}
            - {name: scratch, mountPath: /tmp}
      containers:
        - name: tunnel
          image: ranproof:0.1.0
          args: [tunnel, --identity, /etc/ranproof/runner.pem, --socket, /run/ranproof/runner.sock]
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: tunnel, containerPort: 7443}
          readinessProbe:
            tcpSocket: {port: tunnel}
          livenessProbe:
            tcpSocket: {port: tunnel}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsUser: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: socket, mountPath: /run/ranproof, readOnly: true}
            - {name: identities, mountPath: /etc/ranproof/runner.pem, subPathExpr: $(POD).pem, readOnly: true}
      volumes:
        - name: socket
          emptyDir: {}
        - name: scratch
          emptyDir: {}
        - name: identities
          secret: {secretName: ranproof-runners, defaultMode: 288} # 0440
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: ranproof-runner
spec:
  clusterIP: None
  publishNotReadyAddresses: true # the service finds out for itself which of them answer
  selector: {app: ranproof-runner}
  ports:
    - {name: tunnel, port: 7443, targetPort: tunnel}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ranproof-runner
spec:
  podSelector:
    matchLabels: {app: ranproof-runner}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: ranproof}
      ports:
        - port: tunnel
