package operator

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DropAnnotations is the cache transform for users' Secrets and ConfigMaps that are watched as metadata.
// kubectl apply leaves a copy of their content in an annotation.
func DropAnnotations(cached any) (any, error) {
	if obj, ok := cached.(metav1.Object); ok {
		obj.SetAnnotations(nil)
		obj.SetManagedFields(nil)
	}
	return cached, nil
}
