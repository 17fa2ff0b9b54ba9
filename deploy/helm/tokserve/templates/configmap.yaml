{{- if .Values.config }}
{{- $config := mustFromJson .Values.config }}
{{- range $config.tokenizers }}
{{- include "tokserve.requirePinned" .source }}
{{- end }}
{{- range $config.pipelines }}
{{- if and .model (not (hasKey (default dict $config.tokenizers) .model)) }}
{{- include "tokserve.requirePinned" .model }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tokserve.metadata" . | nindent 2 }}
data:
  tokserve.json: {{ toJson .Values.config }}
  {{- range $name, $text := .Values.configFiles }}
  {{ quote $name }}: {{ toJson $text }}
  {{- end }}
{{- end }}
