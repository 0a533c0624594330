package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/mysql/api/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/mysql/layout"
	"github.com/quintet-ops/quintet/pkg/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/mysql/sqlname"
)

func passwordSource(user *v1alpha1.User) v1alpha1.PasswordSource {
	return ptr.Deref(user.Spec.PasswordFrom, v1alpha1.PasswordSource{})
}

func secretsOf(user *v1alpha1.User) []string {
	names := secretNames(passwordSource(user))
	if secret := user.Spec.ConnectionSecret; secret != nil {
		names = append(names, secret.Name, resources.TLSSecretName(user.Spec.Instance))
	}
	return names
}

func (c users) password(ctx context.Context, user *v1alpha1.User) (password string, generated bool, err error) {
	switch source := passwordSource(user); {
	case user.Spec.Password != "":
		password = user.Spec.Password
	case source != (v1alpha1.PasswordSource{}):
		password, err = c.values(user, v1alpha1.ReasonPasswordAccessError).read(ctx, "passwordFrom", source)
	case user.Spec.ConnectionSecret != nil:
		password, err = c.generatedPassword(ctx, user)
		generated = true
	default:
		err = lifecycle.Stalled(v1alpha1.ReasonPasswordError, "No password is given: set password or passwordFrom, or connectionSecret to have one generated")
	}
	if err != nil {
		return "", false, err
	}
	if err := sqlname.CheckPassword(password); err != nil {
		return "", false, lifecycle.Stalled(v1alpha1.ReasonPasswordError, "%w", err)
	}
	return password, generated, nil
}

// generatedPassword returns the one in the connection Secret, also if that has just been renamed, or a new one.
func (c users) generatedPassword(ctx context.Context, user *v1alpha1.User) (string, error) {
	for _, candidate := range []*v1alpha1.SecretName{user.Spec.ConnectionSecret, user.Status.Binding} {
		if candidate == nil {
			continue
		}
		var secret corev1.Secret
		if err := c.Live.Get(ctx, client.ObjectKey{Namespace: user.Namespace, Name: candidate.Name}, &secret); client.IgnoreNotFound(err) != nil {
			return "", lifecycle.Transient(v1alpha1.ReasonPasswordAccessError, "Cannot read Secret %s: %w", candidate.Name, err)
		}
		// Someone else's Secret is refused when it is published, before its password is used.
		if password := secret.Data[resources.PasswordKey]; len(password) > 0 && (candidate == user.Spec.ConnectionSecret || metav1.IsControlledBy(&secret, user)) {
			return string(password), nil
		}
	}
	return resources.NewPassword(), nil
}

// publish makes the connection Secret, and then removes one that the spec named before.
func (c users) publish(ctx context.Context, pass *userPass, password string) error {
	user, wanted := pass.Object, pass.Object.Spec.ConnectionSecret
	if wanted != nil {
		var certificates corev1.Secret
		key := client.ObjectKey{Namespace: user.Namespace, Name: resources.TLSSecretName(user.Spec.Instance)}
		if err := c.Live.Get(ctx, key, &certificates); err != nil {
			return lifecycle.Transient(v1alpha1.ReasonSecretFailed, "Cannot read the CA of Instance %s: %w", user.Spec.Instance, err)
		}
		if _, err := applyChild(ctx, c.shared, pass, resources.ConnectionSecret(user, password, certificates.Data[layout.CACertificate]), v1alpha1.ReasonSecretFailed); err != nil {
			return err
		}
	}
	if before := user.Status.Binding; before != nil && (wanted == nil || *wanted != *before) {
		if _, err := c.children.Delete(ctx, user, apply.Ref{APIVersion: "v1", Kind: "Secret", Namespace: user.Namespace, Name: before.Name}); err != nil {
			return fmt.Errorf("remove the previous connection Secret: %w", err)
		}
	}
	user.Status.Binding = wanted
	return nil
}
