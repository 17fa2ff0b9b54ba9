{{- define "tokserve.name" -}}
{{ ternary .Release.Name (printf "%s-tokserve" .Release.Name) (contains "tokserve" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "tokserve.selector" -}}
app.kubernetes.io/name: tokserve
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "tokserve.metadata" -}}
name: {{ include "tokserve.name" . }}
labels:
  {{- include "tokserve.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Replicas that start on either side of a push to the hub would give different ids. */}}
{{- define "tokserve.requirePinned" -}}
{{- if not (regexMatch "^[/.]|^byt5$|@[0-9a-f]{40}$" .) }}
{{- fail (printf "%s is not pinned: write ID@COMMIT (`tokserve check %s` prints the revision), or a path that starts with / or ." . .) }}
{{- end }}
{{- end }}
