secretNamespaces: &namespaces {type: array, items: {type: [string, integer], pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}}
prometheusNamespaces: *namespaces
recheckInterval: {type: string, pattern: "^([0-9]+(\\.[0-9]+)?(s|m|h))+$"}
