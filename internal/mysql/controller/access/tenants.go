package access

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/tenancy"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// A tenant is a namespace that uses the Instance of another. It can write its own resources' records, so nothing here
// relies on them: each call names the tenant, and the agent holds it to what it has created.

func (s *state) checkWatched(t target) error {
	if t.InstanceNamespace != "" && !tenancy.IsWatched(s.Env, t.InstanceNamespace) {
		return lifecycle.Stalled(v1alpha1.ReasonInstanceAccessError, "This operator does not watch namespace %s; one operator must watch both namespaces", t.InstanceNamespace)
	}
	return nil
}

// admitted tells whether the Instance exists and admits the resource's namespace.
func (s *state) admitted(ctx context.Context, reader client.Reader, rec lifecycle.Scope, t target) (bool, error) {
	if t.InstanceNamespace == "" {
		return true, nil
	}
	if err := s.checkWatched(t); err != nil {
		return false, err
	}
	instance, err := loop.Find[v1alpha1.Instance](ctx, reader, t.InstanceNamespace, t.Instance, v1alpha1.ReasonInstanceAccessError)
	if instance == nil {
		return false, err
	}
	if instance.Spec.AllowedNamespaces.Selector != nil && len(s.Namespaces) > 0 {
		rec.RequeueAfter(lifecycle.UnwatchedRetry) // See tenancy.WatchLabels.
	}
	admitted, err := tenancy.Admits(ctx, s.Live, instance.Spec.AllowedNamespaces, rec.Resource().GetNamespace())
	if err != nil {
		return false, lifecycle.Transient(v1alpha1.ReasonAdmissionUnknown, "Cannot tell whether Instance %s admits this namespace: %w", t.instanceText(), err)
	}
	return admitted, nil
}

// checkAdmitted does not reveal whether the Instance exists.
func (s *state) checkAdmitted(ctx context.Context, rec lifecycle.Scope, t target) error {
	if admitted, err := s.admitted(ctx, s.Client, rec, t); admitted || err != nil {
		return err
	}
	return lifecycle.Waiting(v1alpha1.ReasonNotAdmitted, "Instance %s does not exist, or its allowedNamespaces does not admit namespace %s",
		t.instanceText(), rec.Resource().GetNamespace())
}

// primary returns the server of the target's Instance.
func (s *state) primary(ctx context.Context, obj client.Object, t target) (members.Server, error) {
	if err := s.checkWatched(t); err != nil {
		return members.Server{}, err
	}
	server, err := s.Members.Primary(ctx, t.instanceKey(obj).Namespace, t.Instance)
	if err == nil && t.InstanceNamespace != "" {
		err = requireCurrentAgent(ctx, server, "other namespaces")
	}
	return server, err
}

// undo is members.Directory.Undo for a target.
func (s *state) undo(ctx context.Context, obj client.Object, t target, call func(members.Server) error) error {
	if err := s.checkWatched(t); err != nil {
		return err
	}
	return s.Members.Undo(ctx, t.instanceKey(obj).Namespace, t.Instance, func(server members.Server) error {
		if t.InstanceNamespace != "" {
			if err := requireCurrentAgent(ctx, server, "other namespaces"); err != nil {
				return err
			}
		}
		return call(server)
	})
}

// drop is undo for a call that destroys something, which a namespace that is no longer admitted may not.
func (s *state) drop(ctx context.Context, rec lifecycle.Scope, t target, call func(members.Server) error) error {
	if admitted, err := s.admitted(ctx, s.Live, rec, t); !admitted {
		return err
	}
	return s.undo(ctx, rec.Resource(), t, call)
}

// requireCurrentAgent comes before each request with a field that an older agent would ignore.
func requireCurrentAgent(ctx context.Context, s members.Server, what string) error {
	if can, err := s.Can(ctx, pb.Capability_CAPABILITY_TENANTS); can || err != nil {
		return err
	}
	return lifecycle.Stalled(v1alpha1.ReasonAgentFailed, "The agent of Instance %s is too old for %s; its pod needs a restart, which a restart Operation makes", s.Instance, what)
}

// asConflict classifies the agent's refusal of a name that belongs to another namespace.
func asConflict(rec lifecycle.Scope, t target, err error) error {
	if status.Code(err) != codes.AlreadyExists {
		return err
	}
	rec.RequeueAfter(lifecycle.UnwatchedRetry)
	return lifecycle.Stalled(v1alpha1.ReasonNameConflict, "On Instance %s, %s; choose another name", t.instanceText(), status.Convert(err).Message())
}

// instanceChanges passes what Databases and Users act on.
func instanceChanges() builder.Predicates {
	return loop.ChangesForDependants(v1alpha1.ConditionServing, loop.Changed(func(i *v1alpha1.Instance) string {
		return fmt.Sprint(i.Spec.AllowedNamespaces.Names, i.Spec.AllowedNamespaces.Selector, i.Spec.AllowedGlobalPrivileges)
	}))
}

// tenantKeys has a tenant's resource under its own namespace.
func tenantKeys(obj client.Object, t target) []client.ObjectKey {
	if t.InstanceNamespace == "" {
		return nil
	}
	return loop.NamespaceOf(obj)
}

func inNamespace[T client.Object](reference *lifecycle.Reference[T]) func(context.Context, string) []reconcile.Request {
	return func(ctx context.Context, namespace string) []reconcile.Request {
		return reference.Requests(ctx, client.ObjectKey{Namespace: namespace})
	}
}
