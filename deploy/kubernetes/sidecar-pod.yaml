# tokserve as a native sidecar (Kubernetes 1.29 or later): it is ready before the model's container starts, and stops
# after it. The model's container reaches it at 127.0.0.1:8090.
apiVersion: v1
kind: Pod
metadata:
  name: ner
spec:
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  initContainers:
    - name: tokserve
      image: tokserve:0.1.0
      restartPolicy: Always
      args:
        - serve
        - --workers=1
        - ner=dslim/bert-base-NER@d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc
      env:
        - {name: TOKSERVE_LISTEN, value: "127.0.0.1:8090"}
      # httpGet aims at the pod's address, which a server on loopback does not answer.
      startupProbe:
        exec: {command: [tokserve, probe]}
        periodSeconds: 1
        failureThreshold: 300
      livenessProbe:
        exec: {command: [tokserve, probe]}
        timeoutSeconds: 5
      resources:
        requests: {cpu: 100m, memory: 128Mi}
        limits: {memory: 128Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: tokserve-cache, mountPath: /cache}
  containers:
    - name: model
      image: registry.example.com/your-model-server:1.0
      env:
        - {name: TOKENIZER_URL, value: "http://127.0.0.1:8090/v1/pipelines/ner"}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
  volumes:
    - {name: tokserve-cache, emptyDir: {}}
