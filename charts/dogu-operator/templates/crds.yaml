{{ include "quintet.crds" . }}
