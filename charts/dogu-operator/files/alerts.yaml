- alert: QuintetDoguUnavailable
  expr: max by (dogu_namespace, dogu_name) (quintet_dogu_available{SERIES}) == 0
  # Large dogus take many minutes to restart or upgrade.
  for: 30m
  labels: {severity: critical}
  annotations:
    summary: The dogu {{ $labels.dogu_namespace }}/{{ $labels.dogu_name }} is installed but not available. Its healthy condition says why.
