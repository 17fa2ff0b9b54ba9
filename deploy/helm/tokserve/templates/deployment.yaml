apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tokserve.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "tokserve.selector" . | nindent 6 }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels:
        {{- include "tokserve.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drain.delay .Values.drain.timeout 5 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tokserve.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tokserve
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --workers={{ .Values.workers }}
            - --drain-delay={{ .Values.drain.delay }}s
            - --drain-timeout={{ .Values.drain.timeout }}s
            - --log-format=json
            {{- if .Values.config }}
            - --config=/etc/tokserve/tokserve.json
            {{- else if not .Values.models }}
            - byt5
            {{- end }}
            {{- range $name, $model := .Values.models }}
            {{- include "tokserve.requirePinned" $model }}
            - {{ printf "%s=%s" $name $model | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: HF_HUB_OFFLINE, value: {{ quote .Values.hub.offline }}}
            {{- with .Values.hub.endpoint }}
            - {name: HF_ENDPOINT, value: {{ quote . }}}
            {{- end }}
            {{- with .Values.hub.tokenSecret }}
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: token}
            {{- end }}
            {{- with .Values.apiKeySecret }}
            - name: TOKSERVE_API_KEY
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: api-key}
            {{- end }}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /cache}
            {{- if .Values.config }}
            - {name: config, mountPath: /etc/tokserve, readOnly: true}
            {{- end }}
            {{- if .Values.modelVolume }}
            - {name: models, mountPath: /models, readOnly: true}
            {{- end }}
      volumes:
        - {name: cache, emptyDir: {}}
        {{- if .Values.config }}
        - name: config
          configMap: {name: {{ include "tokserve.name" . }}}
        {{- end }}
        {{- with .Values.modelVolume }}
        - name: models
          {{- toYaml . | nindent 10 }}
        {{- end }}
