# A drill in three shards, and the Job that judges it. Set the image, the target and
# the Redis, and give RUN_ID a new value for each run. To change the number of shards,
# change completions, parallelism and --shard together.
#
#   kubectl apply -f drill.yaml && kubectl logs -f job/cacheload-merge
apiVersion: v1
kind: ConfigMap
metadata:
  name: cacheload
data:
  RUN_ID: drill-1
  COORDINATE: redis://redis:6379
  TARGET: http://cache/product/{key}?v={gen}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: cacheload-shards
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # Nothing is retried. If one shard fails, the others are told to stop, and report.
  backoffLimit: 0
  activeDeadlineSeconds: 3600
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app: cacheload
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: shard
          image: cacheload:latest
          imagePullPolicy: IfNotPresent
          envFrom:
            - configMapRef:
                name: cacheload
          args:
            - run
            - --scenario=cold-start
            - --target=$(TARGET)
            - --rate=3000
            - --threshold=all.p99<800ms
            - --shard=auto/3
            - --coordinate=$(COORDINATE)
            - --run-id=$(RUN_ID)
            - --metrics-listen=0.0.0.0:9464
          ports:
            - name: metrics
              containerPort: 9464
          # There is no limit on CPU, since being throttled would show as lag.
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: cacheload-merge
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 3600
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: merge
          image: cacheload:latest
          imagePullPolicy: IfNotPresent
          envFrom:
            - configMapRef:
                name: cacheload
          args:
            - merge
            - --coordinate=$(COORDINATE)
            - --run-id=$(RUN_ID)
            - --coordinate-timeout=5m
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
