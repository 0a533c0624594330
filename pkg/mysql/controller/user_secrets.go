package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	var names []string
	if ref := passwordSource(user).SecretKeyRef; ref != nil {
		names = append(names, ref.Name)
	}
	if secret := user.Spec.ConnectionSecret; secret != nil {
		names = append(names, secret.Name, resources.TLSSecretName(user.Spec.Instance))
	}
	return names
}

func configMapsOf(user *v1alpha1.User) []string {
	if ref := passwordSource(user).ConfigMapKeyRef; ref != nil {
		return []string{ref.Name}
	}
	return nil
}

// password reads live, so that a stale cache never brings an old one back.
func (c users) password(ctx context.Context, user *v1alpha1.User) (password string, generated bool, err error) {
	switch from := passwordSource(user); {
	case user.Spec.Password != "":
		password = user.Spec.Password
	case from.ConfigMapKeyRef != nil:
		password, err = c.readKey(ctx, user, &corev1.ConfigMap{}, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	case from.SecretKeyRef != nil:
		password, err = c.readKey(ctx, user, &corev1.Secret{}, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Key)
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

func (c users) readKey(ctx context.Context, user *v1alpha1.User, source client.Object, kind, name, key string) (string, error) {
	if name == "" {
		return "", lifecycle.Stalled(v1alpha1.ReasonPasswordAccessError, "passwordFrom names no %s", kind)
	}
	switch err := c.Live.Get(ctx, client.ObjectKey{Namespace: user.Namespace, Name: name}, source); {
	case apierrors.IsNotFound(err):
		return "", lifecycle.Waiting(v1alpha1.ReasonPasswordAccessError, "%s %s does not exist", kind, name)
	case err != nil:
		return "", lifecycle.Transient(v1alpha1.ReasonPasswordAccessError, "Cannot read %s %s: %w", kind, name, err)
	}
	var binary map[string][]byte
	switch typed := source.(type) {
	case *corev1.Secret:
		binary = typed.Data
	case *corev1.ConfigMap:
		if text, found := typed.Data[key]; found {
			return text, nil
		}
		binary = typed.BinaryData
	}
	if value, found := binary[key]; found {
		return string(value), nil
	}
	return "", lifecycle.Stalled(v1alpha1.ReasonPasswordAccessError, "%s %s has no key %s", kind, name, key)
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
