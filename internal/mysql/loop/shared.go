// Package loop holds what the control loops of the MySQL operator have in common.
package loop

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quintet-ops/quintet/internal/mysql/drift"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// Finalizer is on every resource that has something to undo.
const Finalizer = "quintet.dev/mysql"

// Shared is what every controller is given.
type Shared struct {
	operator.Env
	Children *apply.Applier
	Members  *members.Directory
	Drift    *drift.Watch

	BackupsByInstance    *lifecycle.Reference[*v1alpha1.Backup]
	OperationsByInstance *lifecycle.Reference[*v1alpha1.Operation]
}

// NewShared also registers the indexes that several controllers use.
func NewShared(ctx context.Context, env operator.Env, agentSlots int, driftInterval time.Duration) (Shared, error) {
	directory, indexer := members.NewDirectory(ctx, env, agentSlots), &Indexer{Env: env}
	shared := Shared{
		Env: env, Children: apply.New(env, resources.Manager).WithAdoption(resources.IsChildOf),
		Members: directory, Drift: drift.New(driftInterval, directory.Observe),

		BackupsByInstance:    IndexNames(ctx, indexer, "instance", func(b *v1alpha1.Backup) []string { return []string{b.InstanceName()} }),
		OperationsByInstance: IndexNames(ctx, indexer, "instance", func(o *v1alpha1.Operation) []string { return []string{o.Spec.Instance} }),
	}
	return shared, indexer.Err
}

// Resource is any of our kinds.
type Resource interface {
	lifecycle.Object
	CommonStatus() *v1alpha1.Status
}

// Controller completes a Reconciler with what all kinds do alike.
func Controller[T Resource](s Shared, r *lifecycle.Reconciler[T], watch func(*builder.Builder)) operator.Controller {
	r.Env, r.Mirror = s.Env, mirror[T]
	if r.Finalize != nil {
		r.Finalizer = Finalizer
	}
	kind, converge, forget := reflect.TypeFor[T](), r.Converge, r.Forget
	r.Converge = func(ctx context.Context, rec *lifecycle.Reconciliation[T]) (lifecycle.Outcome, error) {
		s.Drift.Forget(kind, client.ObjectKeyFromObject(rec.Object))
		return converge(ctx, rec)
	}
	r.Forget = func(key client.ObjectKey) {
		s.Drift.Forget(kind, key)
		if forget != nil {
			forget(key)
		}
	}
	return r.Controller(func(_ manager.Manager, b *builder.Builder) error {
		watch(b.WatchesRawSource(s.Drift.Source(kind)))
		return nil
	})
}

// EnsureChild applies a child of the reconciled object, and reports any failure under the reason.
func (s Shared) EnsureChild(ctx context.Context, rec lifecycle.Scope, child client.Object, reason string, options ...apply.Option) (apply.Action, error) {
	return s.Children.Ensure(ctx, rec, child, apply.Reasons{Foreign: reason, Invalid: reason, Terminating: reason, Failed: reason}, options...)
}

// StoredSecret reads live, and returns an empty Secret for one that does not exist.
func (s Shared) StoredSecret(ctx context.Context, namespace, name, reason string) (*corev1.Secret, error) {
	var secret corev1.Secret
	if err := s.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
		return nil, lifecycle.Transient(reason, "Cannot read Secret %s: %w", name, err)
	}
	return &secret, nil
}

// Find returns nil for an object that does not exist. One from the cache is shared: do not change it.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name, reason string) (P, error) {
	obj := P(new(T))
	switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj, client.UnsafeDisableDeepCopy); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, lifecycle.Transient(reason, "Cannot read %s: %w", name, err)
	}
	return obj, nil
}

// ScheduledBackups lists those of the Instance. The items are shared with the cache.
func ScheduledBackups(ctx context.Context, reader client.Reader, instance *v1alpha1.Instance) ([]v1alpha1.Backup, error) {
	var list v1alpha1.BackupList
	err := reader.List(ctx, &list, client.InNamespace(instance.Namespace), client.MatchingLabels{resources.ScheduleLabel: instance.ID()}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, fmt.Errorf("list the scheduled Backups: %w", err)
	}
	return list.Items, nil
}

// HelperPod returns the pod of wanted's name, which it creates for the reconciled object if there is none. A pod's
// spec cannot change, so one that exists is left as it is.
func (s Shared) HelperPod(ctx context.Context, rec lifecycle.Scope, wanted *corev1.Pod, reason string) (*corev1.Pod, error) {
	pod, err := Find[corev1.Pod](ctx, s.Live, wanted.Namespace, wanted.Name, reason)
	switch {
	case err != nil:
		return nil, err
	case pod != nil && pod.Labels[resources.InstanceLabel] != wanted.Labels[resources.InstanceLabel]:
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return nil, lifecycle.Stalled(reason, "Pod %s is someone else's, and its name is needed", pod.Name)
	case pod != nil:
		return pod, nil
	}
	if err := rec.Confirm(ctx); err != nil {
		return nil, err
	}
	if err = controllerutil.SetControllerReference(rec.Resource(), wanted, s.Client.Scheme(), controllerutil.WithBlockOwnerDeletion(false)); err == nil {
		err = s.Client.Create(ctx, wanted)
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return nil, lifecycle.Stalled(reason, "Pod %s cannot be created: %w", wanted.Name, err)
	}
	return wanted, err
}

// RemoveHelperPod deletes such a pod, if the cache has one.
func (s Shared) RemoveHelperPod(ctx context.Context, rec lifecycle.Scope, name string) error {
	namespace := rec.Resource().GetNamespace()
	pod, err := Find[corev1.Pod](ctx, s.Client, namespace, name, lifecycle.ReasonReconcileFailed)
	if pod == nil || pod.DeletionTimestamp != nil || !strings.Contains(pod.Labels[resources.InstanceLabel], ".") {
		return err
	}
	if err := rec.Commit(ctx); err != nil {
		return err
	}
	s.Members.Forget(namespace, name)
	return apply.DeleteByUID(ctx, s.Client, pod.DeepCopy())
}
