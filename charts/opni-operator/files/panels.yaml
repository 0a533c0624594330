- title: Components that are not ready
  expr: count by (cluster_namespace, cluster_name) (quintet_opni_component_ready{SERIES} == 0)
  legend: "{{cluster_namespace}}/{{cluster_name}}"
- title: Indices in place
  expr: max by (cluster_namespace, cluster_name) (quintet_opni_component_ready{SERIES,component="Indices"})
  legend: "{{cluster_namespace}}/{{cluster_name}}"
