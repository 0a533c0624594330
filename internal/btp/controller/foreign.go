package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// foreignOperand is an operand that someone else installed. Two would provision every instance twice.
type foreignOperand struct {
	// deployment is nil if only its CRDs are left.
	deployment *appsv1.Deployment
	// evidence names what was found.
	evidence string
}

// isOurs also recognises an object of the module that has lost its label.
func isOurs(obj metav1.Object) bool {
	return resources.IsManaged(obj) || obj.GetLabels()[resources.ManagedByLabel] == "" &&
		slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager })
}

// findForeignOperand returns nil if there is none. It asks the API server only while the module is incomplete.
func (w *work) findForeignOperand(ctx context.Context) (*foreignOperand, error) {
	complete := w.cached(ctx, resources.DeploymentRef(w.namespace(), w.settings.DeploymentName)).known
	for _, kind := range blockerKinds {
		complete = complete && w.cached(ctx, apply.Ref{Kind: resources.KindCRD, Name: kind.crd}).known
	}
	if complete {
		return nil, nil
	}
	var deployments appsv1.DeploymentList
	if err := w.env.Live.List(ctx, &deployments, client.MatchingFields{metav1.ObjectNameField: resources.OperandDeployment}); err != nil {
		return nil, fmt.Errorf("look for another operand: %w", err)
	}
	for i, deployment := range deployments.Items {
		if !isOurs(&deployment) {
			return &foreignOperand{deployment: &deployments.Items[i], evidence: located(resources.DeploymentRef(deployment.Namespace, deployment.Name))}, nil
		}
	}
	for _, kind := range blockerKinds {
		crd, err := w.foreignCRD(ctx, kind)
		if err != nil {
			return nil, err
		}
		if crd == nil {
			continue
		}
		// An empty CRD that names no manager is only a leftover.
		if objects, err := w.listAll(ctx, kind); err != nil || len(objects) > 0 || crd.Labels[resources.ManagedByLabel] != "" {
			return &foreignOperand{evidence: resources.KindCRD + " " + kind.crd}, err
		}
	}
	return nil, nil
}

// foreignCRD returns nil if the kind's CRD is the module's, or absent.
func (r *reconciler) foreignCRD(ctx context.Context, kind blockerKind) (*metav1.PartialObjectMetadata, error) {
	crd := apply.MetadataOf(apiextensionsv1.SchemeGroupVersion.WithKind(resources.KindCRD))
	if err := r.env.Live.Get(ctx, client.ObjectKey{Name: kind.crd}, crd); err != nil || isOurs(crd) {
		return nil, client.IgnoreNotFound(err)
	}
	return crd, nil
}

// checkAdoptionIsAsked refuses to install beside another operand.
func (w *work) checkAdoptionIsAsked(foreign *foreignOperand) error {
	if foreign == nil {
		return nil
	}
	asked, namespace := cmp.Or(w.inventory.Adopting, w.resource.Annotations[v1alpha1.AdoptAnnotation]), "<its namespace>"
	if foreign.deployment != nil {
		namespace = foreign.deployment.Namespace
	}
	if asked != "" && (foreign.deployment == nil || asked == namespace) {
		return nil
	}
	return w.refuseAdoption("Another installation of the operand has %s, so nothing is installed. Do not uninstall it, which would deprovision its instances. "+
		"Follow \"Taking over from Helm\" in the manual, which ends with the annotation %s=%s on this resource", foreign.evidence, v1alpha1.AdoptAnnotation, namespace)
}

func (w *work) refuseAdoption(format string, args ...any) error {
	w.rec.RequeueAfter(lifecycle.UnwatchedRetry)
	return lifecycle.Stalled(v1alpha1.ReasonOtherOperandExists, format, args...)
}

// awaitOperandStopped returns nil once no pod of any operand is left, and no ReplicaSet that could make one.
func (w *work) awaitOperandStopped(ctx context.Context, reason string) error {
	var sets appsv1.ReplicaSetList
	var pods corev1.PodList
	if err := errors.Join(w.env.Live.List(ctx, &sets, resources.OperandPods()), w.env.Live.List(ctx, &pods, resources.OperandPods())); err != nil {
		return fmt.Errorf("list the operand's pods: %w", err)
	}
	var left string
	for _, set := range sets.Items {
		if ptr.Deref(set.Spec.Replicas, 1) > 0 {
			left = "ReplicaSet " + client.ObjectKeyFromObject(&set).String()
		}
	}
	for _, pod := range pods.Items {
		if !apply.HasPodEnded(pod) {
			left = "Pod " + client.ObjectKeyFromObject(&pod).String()
		}
	}
	if left == "" {
		return nil
	}
	// Pods are not watched. One that hangs, as on a lost node, is looked at less and less often.
	delay := time.Second
	if since := w.resource.Status.Removal.SoftDeleteStartedAt; since != nil {
		delay = min(max(delay, w.env.Clock.Since(since.Time)/2), lifecycle.UnwatchedRetry)
	}
	w.rec.RequeueAfter(delay)
	return lifecycle.Waiting(reason, "Waiting for the operand to stop: %s is still there", left)
}
