package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/mysql/resources"
)

// ensureSecrets reads each Secret live, so that a password or key is only ever made where there is none.
func (c instances) ensureSecrets(ctx context.Context, pass *instancePass, adoption ...apply.Option) error {
	instance := pass.Object
	stored, err := c.secretData(ctx, instance, resources.ExporterSecretName(instance.Name), v1alpha1.ReasonExporterSecretInaccessible)
	if err != nil {
		return err
	}
	exporter := resources.ExporterSecret(instance, stored)
	if _, err := applyChild(ctx, c.shared, pass, exporter, v1alpha1.ReasonExporterSecretFailed, adoption...); err != nil {
		return err
	}
	instance.Status.Exporter = referenceTo("v1", "Secret", exporter)

	if stored, err = c.secretData(ctx, instance, resources.AdminSecretName(instance.Name), v1alpha1.ReasonSecretFailed); err != nil {
		return err
	}
	if _, err := applyChild(ctx, c.shared, pass, resources.AdminSecret(instance, stored), v1alpha1.ReasonSecretFailed); err != nil {
		return err
	}
	return c.ensureCertificates(ctx, pass)
}

func (c instances) ensureCertificates(ctx context.Context, pass *instancePass) error {
	instance, now := pass.Object, c.Clock.Now()
	stored, err := c.secretData(ctx, instance, resources.TLSSecretName(instance.Name), v1alpha1.ReasonSecretFailed)
	if err != nil {
		return err
	}
	secret, result, err := c.certificates.TLSSecret(instance, stored, now)
	if err != nil {
		return lifecycle.Transient(v1alpha1.ReasonSecretFailed, "Cannot issue certificates: %w", err)
	}
	if _, err := applyChild(ctx, c.shared, pass, secret, v1alpha1.ReasonSecretFailed); err != nil {
		return err
	}
	if result.Issued && instance.Status.StatefulSet.Name != "" {
		pass.Event(v1alpha1.ReasonCertificatesRenewed, "Secret %s has new certificates", secret.Name)
	}
	certificateExpiry.setTime(instance, result.LeafExpiry)
	pass.RequeueAfter(result.Next.Sub(now))
	return nil
}

// secretData returns nil for a Secret that does not exist.
func (c instances) secretData(ctx context.Context, instance *v1alpha1.Instance, name, reason string) (map[string][]byte, error) {
	var secret corev1.Secret
	if err := c.Live.Get(ctx, client.ObjectKey{Namespace: instance.Namespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
		return nil, lifecycle.Transient(reason, "Cannot read Secret %s: %w", name, err)
	}
	return secret.Data, nil
}

func referenceTo(apiVersion, kind string, obj client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}
