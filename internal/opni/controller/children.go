package controller

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/opni/resources"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// keeper is what a controller needs to keep children.
type keeper struct {
	env       operator.Env
	applier   *apply.Applier
	interests *interests
}

func newKeeper(env operator.Env, applier *apply.Applier) keeper {
	return keeper{env: env, applier: applier, interests: &interests{}}
}

// children reads and writes on behalf of one reconcile, and notes each object so that its change brings the next.
type children struct {
	keeper
	owner  client.Object
	report lifecycle.Scope
	// first tells that the owner has had no children, and has just been written.
	first bool
}

func (k keeper) begin(owner client.Object, report lifecycle.Scope) children {
	k.interests.Forget(client.ObjectKeyFromObject(owner))
	return children{keeper: k, owner: owner, report: report}
}

func (c children) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: c.owner.GetNamespace(), Name: name}
}

func (c children) note(obj client.Object) {
	c.interests.Note(client.ObjectKeyFromObject(c.owner), subject{kindOf(obj), client.ObjectKeyFromObject(obj)})
}

// find fills obj, and tells whether it exists. An object of a kind without a CRD does not.
func (c children) find(ctx context.Context, reader client.Reader, obj client.Object) (bool, error) {
	c.note(obj)
	key, kind := client.ObjectKeyFromObject(obj), kindOf(obj)
	err := reader.Get(ctx, key, obj)
	_, unwatched := errors.AsType[*cache.ErrResourceNotCached](err)
	switch {
	case err == nil:
		return true, nil
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || unwatched:
		return false, nil
	}
	return false, fmt.Errorf("read %s %s: %w", kind, key, err)
}

// controls accepts, as the applier does, the children of an earlier resource of the owner's name, and those that a
// restore has left without an owner.
func (c children) controls(obj client.Object) bool {
	controller := metav1.GetControllerOfNoCopy(obj)
	if controller == nil {
		return resources.IsChild(c.owner, obj)
	}
	return controller.Kind == kindOf(c.owner) && controller.Name == c.owner.GetName()
}

var childReasons = apply.Reasons{Foreign: corev1beta1.ReasonNameTaken, Invalid: corev1beta1.ReasonInvalidSpec, Terminating: corev1beta1.ReasonRecreating}

func (c children) apply(ctx context.Context, child client.Object, options ...apply.Option) error {
	c.note(child)
	resources.Mark(child)
	if c.first {
		options = append(options, apply.AssumeAbsent(), apply.ConfirmedBy(func(context.Context) error { return nil }))
	}
	_, err := c.applier.Ensure(ctx, c.report, child, childReasons, options...)
	return err
}

func recreating(child client.Object) error {
	return lifecycle.Waiting(corev1beta1.ReasonRecreating, "%s %s is being deleted, and will be made anew", kindOf(child), child.GetName())
}

// applyOrRecreate deletes a child that cannot be updated but could be created. Its pods run on, and the next
// reconcile makes the child that adopts them.
func (c children) applyOrRecreate(ctx context.Context, child client.Object) error {
	refused := c.apply(ctx, child)
	if !apierrors.IsInvalid(refused) {
		return refused
	}
	live := emptyLike(child)
	if found, err := c.find(ctx, c.env.Live, live); err != nil || !found || !c.controls(live) {
		return errors.Join(err, refused)
	}
	if wanted, ok := child.(*appsv1.Deployment); ok {
		if selector := live.(*appsv1.Deployment).Spec.Selector; selector.String() != wanted.Spec.Selector.String() {
			resources.KeepSelector(wanted, selector)
			return c.applyOrRecreate(ctx, wanted)
		}
	}
	// The API server looks at the name last, so that refusal means that all else is valid.
	if err := c.env.Client.Create(ctx, child.DeepCopyObject().(client.Object), client.DryRunAll); apierrors.IsInvalid(err) {
		return lifecycle.Stalled(corev1beta1.ReasonInvalidSpec, "%w", err)
	} else if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("try a replacement of %s %s: %w", kindOf(child), child.GetName(), err)
	}
	if err := c.report.Confirm(ctx); err != nil {
		return err
	}
	policy := metav1.DeletePropagationOrphan
	if _, ok := child.(*corev1.Service); ok {
		policy = metav1.DeletePropagationBackground
	}
	if err := apply.DeleteByUID(ctx, c.env.Client, live, client.PropagationPolicy(policy)); err != nil {
		return fmt.Errorf("delete %s %s: %w", kindOf(child), child.GetName(), err)
	}
	c.report.Event(corev1beta1.ReasonRecreating, "%s %s cannot be changed in place, so it is made anew; no pod or PVC is deleted with it", kindOf(child), child.GetName())
	return recreating(child)
}

// remove deletes those of the objects that are ours. It sends no request for one that the cache lacks.
func (c children) remove(ctx context.Context, objects ...client.Object) error {
	var problems error
	for _, obj := range objects {
		found, err := c.find(ctx, c.env.Client, obj)
		if found {
			err = c.applier.DeleteChild(ctx, c.owner, obj)
		}
		problems = errors.Join(problems, err)
	}
	return problems
}

// deploy returns nil once the Deployment is rolled out.
func (c children) deploy(ctx context.Context, d *appsv1.Deployment) error {
	existing := emptyLike(d)
	if _, err := c.find(ctx, c.env.Client, existing); err != nil {
		return err
	}
	if c.controls(existing) {
		resources.KeepSelector(d, existing.Spec.Selector)
	}
	if err := c.applyOrRecreate(ctx, d); err != nil {
		return err
	}
	return awaiting(apply.DeploymentRollout(d))
}

func awaiting(rollout apply.Rollout) error {
	if rollout.Done {
		return nil
	}
	return lifecycle.Waiting(corev1beta1.ReasonRollingOut, "%s", rollout.Message)
}

func stateOf(state lifecycle.State) corev1beta1.State {
	switch state {
	case lifecycle.StateReady:
		return corev1beta1.StateReady
	case lifecycle.StateStalled, lifecycle.StateFailing:
		return corev1beta1.StateError
	default:
		return corev1beta1.StateWorking
	}
}

// awaitStatefulSet returns nil once it is rolled out, and otherwise also says if its pods are refused, as by a quota.
func (c children) awaitStatefulSet(ctx context.Context, set *appsv1.StatefulSet) error {
	rollout := apply.StatefulSetRollout(set)
	if isObserved(set) && set.Status.Replicas < ptr.Deref(set.Spec.Replicas, 1) {
		refusal, err := apply.PodRefusal(ctx, c.env.Live, c.report, set)
		if err != nil {
			return err
		}
		rollout.Message = joinText(rollout.Message, refusal)
	}
	return awaiting(rollout)
}

// annotate sets an annotation on the version of the StatefulSet that was read.
func (c children) annotate(ctx context.Context, set *appsv1.StatefulSet, key, value string) error {
	if err := c.report.Confirm(ctx); err != nil {
		return err
	}
	before := set.DeepCopy()
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, value)
	return c.env.Client.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
