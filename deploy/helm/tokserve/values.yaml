image:
  repository: tokserve
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Pipeline name to MODEL: a hub id pinned to a commit, so that all replicas agree, or a path under /models.
# With neither this nor `config`, the built-in byt5 is served.
#   ner: dslim/bert-base-NER@d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc
models: {}

# The text of a configuration: --set-file config=tokserve.json. Running pods reload it when it changes.
config: ""
# File name to text, for small vocabularies that lie beside the configuration.
configFiles: {}

# Any volume, mounted read-only at /models, for clusters without a hub.
#   persistentVolumeClaim: {claimName: models}
modelVolume: {}

hub:
  offline: false
  endpoint: "" # A mirror.
  tokenSecret: "" # A Secret whose key `token` holds HF_TOKEN.

apiKeySecret: "" # A Secret whose key `api-key` holds the key that requests must bear.
extraArgs: []

service:
  type: ClusterIP
  port: 8080

# tokserve takes its memory budget from the limit. With no CPU limit it needs to be told its cores.
workers: 2
resources:
  requests: {cpu: "1", memory: 512Mi}
  limits: {memory: 512Mi}

# Seconds: accepting goes on while the endpoint is removed, and then requests in flight finish.
drain:
  delay: 5
  timeout: 20

replicas: 2 # Without autoscaling.
autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilization: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

serviceMonitor:
  enabled: false # Needs the Prometheus Operator.
  interval: 30s
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
