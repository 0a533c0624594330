- title: Available dogus
  expr: max by (dogu_namespace, dogu_name) (quintet_dogu_available{SERIES})
  legend: "{{dogu_namespace}}/{{dogu_name}}"
