package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	previousClusterIDAnnotation = "operator.kyma-project.io/previous-cluster-id"
	previousNamespaceAnnotation = "operator.kyma-project.io/previous-credentials-namespace"
	// restartsAnnotation, on the pod template, replaces the pods when their configuration was right but what they found was not.
	restartsAnnotation = "quintet.dev/restarts"
)

// change is a change of the cluster ID or of the credentials namespace that is under way.
type change struct {
	Reason string `json:"reason"`
	// LeftNamespaces held the credentials before.
	LeftNamespaces []string `json:"leftNamespaces,omitempty"`
	// Restarts is the least value of restartsAnnotation.
	Restarts int `json:"restarts,omitempty"`
}

// leftovers are the Secrets of an earlier identity.
type leftovers struct {
	clusterIDs  []*corev1.Secret
	credentials []apply.Ref
}

// noteChange enters a change of identity in the inventory, which the caller stores before it applies anything.
func (w *work) noteChange(ctx context.Context, p *plan) (leftovers, error) {
	var found leftovers
	var err error
	if found.credentials, err = w.operandSecrets(ctx, w.env.Client, p.credentials.Namespace); err != nil {
		return found, err
	}
	left := w.leftNamespaces(p, found.credentials)
	if found.clusterIDs, err = w.staleClusterIDs(ctx, p.credentials, left); err != nil {
		return found, withReason(v1alpha1.ReasonGettingClusterIDSecretFailed, err)
	}
	previous := p.previousIdentity(found, w.inventory.Change != nil)
	restarts, _ := strconv.Atoi(p.liveDeployment.Spec.Template.Annotations[restartsAnnotation])
	if len(previous) > 0 {
		if err := w.annotate(ctx, p.required, previous); err != nil {
			return found, lifecycle.Transient(v1alpha1.ReasonAnnotatingSecretFailed, "Cannot annotate Secret %s: %w", p.required.Name, err)
		}
		w.beginChange(ctx, p, previous, restarts)
	}
	if current := w.inventory.Change; current != nil {
		current.LeftNamespaces, restarts = left, max(restarts, current.Restarts)
	}
	if restarts > 0 {
		p.Deployment.Spec.Template.Annotations[restartsAnnotation] = strconv.Itoa(restarts)
	}
	return found, nil
}

// previousIdentity returns the annotations for the required Secret, or none if nothing has changed.
// Leftovers are no news while a change is under way.
func (p *plan) previousIdentity(found leftovers, underWay bool) map[string]string {
	previous := map[string]string{}
	if !underWay {
		for _, secret := range found.clusterIDs {
			if id := string(secret.Data[resources.InitialClusterIDKey]); id != p.credentials.ClusterID {
				previous[previousClusterIDAnnotation] = id
			}
		}
		for _, ref := range found.credentials {
			previous[previousNamespaceAnnotation] = ref.Namespace
		}
	}
	if id := p.liveConfig.Data[resources.ClusterIDKey]; id != "" && id != p.credentials.ClusterID {
		previous[previousClusterIDAnnotation] = id
	}
	if namespace := p.liveConfig.Data[resources.ReleaseNamespaceKey]; namespace != "" && namespace != p.credentials.Namespace {
		previous[previousNamespaceAnnotation] = namespace
	}
	return previous
}

func (w *work) beginChange(ctx context.Context, p *plan, previous map[string]string, restarts int) {
	reason := v1alpha1.ReasonCredentialsNamespaceChanged
	if _, newID := previous[previousClusterIDAnnotation]; newID {
		reason = v1alpha1.ReasonClusterIDChanged
	}
	if w.inventory.Change == nil {
		w.inventory.Change = &change{}
		const checksum = resources.ConfigChecksumAnnotation
		if p.liveDeployment.Spec.Template.Annotations[checksum] == p.Deployment.Spec.Template.Annotations[checksum] {
			w.inventory.Change.Restarts = restarts + 1
		}
	}
	if w.inventory.Change.Reason == reason {
		return
	}
	w.inventory.Change.Reason = reason
	w.rec.Event(reason, "Replacing the operand's pods; annotations on Secret %s keep the previous value", p.required.Name)
	if reason != v1alpha1.ReasonClusterIDChanged {
		return
	}
	// The warning is not worth failing the change for.
	if found, _ := w.findBlockers(ctx); len(found.instances) > 0 {
		w.rec.Warn(eventInstancesAffected, "The cluster ID changes under %s. SAP does not support that: the operand may no longer find them in SAP BTP", describeBlockers(found.summary()))
	}
}

func (w *work) annotate(ctx context.Context, secret *corev1.Secret, annotations map[string]string) error {
	next := secret.DeepCopy()
	for key, value := range annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	if maps.Equal(secret.Annotations, next.Annotations) {
		return nil
	}
	return w.env.Client.Patch(ctx, next, client.MergeFromWithOptions(secret, client.MergeFromWithOptimisticLock{}))
}

func (w *work) leftNamespaces(p *plan, strays []apply.Ref) []string {
	left := []string{p.liveConfig.Data[resources.ReleaseNamespaceKey]}
	for _, ref := range strays {
		left = append(left, ref.Namespace)
	}
	if w.inventory.Change != nil {
		left = append(left, w.inventory.Change.LeftNamespaces...)
	}
	slices.Sort(left)
	return slices.DeleteFunc(slices.Compact(left), func(namespace string) bool { return namespace == "" || namespace == p.credentials.Namespace })
}

// operandSecrets returns the operand's Secrets that are ours, but for the one in the given namespace. The label
// alone does not tell: users copy that Secret, labels and all, to give a namespace credentials of its own.
func (w *work) operandSecrets(ctx context.Context, reader client.Reader, except string) ([]apply.Ref, error) {
	labelled := metadataListOf(corev1.SchemeGroupVersion, "Secret")
	if err := reader.List(ctx, labelled, client.MatchingLabels{resources.ManagedByLabel: resources.ManagedBy}); err != nil {
		return nil, fmt.Errorf("list the module's Secrets: %w", err)
	}
	var refs []apply.Ref
	for _, secret := range labelled.Items {
		if secret.Name != resources.OperandSecret || secret.Namespace == except {
			continue
		}
		ref := resources.SecretRef(secret.Namespace, secret.Name)
		live, err := getModuleObject[corev1.Secret](ctx, w.reconciler, ref)
		if err != nil {
			return nil, err
		}
		ours := slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return slices.Contains(legacyManagers, entry.Manager) })
		if ours && live.DeletionTimestamp == nil && metav1.GetControllerOf(live) == nil && !w.isUsers(ref) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, func(a, b apply.Ref) int { return strings.Compare(a.Namespace, b.Namespace) })
	return refs, nil
}

// staleClusterIDs looks in the credentials namespace, where the operand writes that Secret, and in the
// module's, where its pods read it.
func (w *work) staleClusterIDs(ctx context.Context, credentials resources.Credentials, left []string) ([]*corev1.Secret, error) {
	var stale []*corev1.Secret
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(append([]string{credentials.Namespace, w.namespace()}, left...)))) {
		ref := resources.SecretRef(namespace, resources.ClusterIDSecret)
		secret, err := getIfChanged[corev1.Secret](ctx, w.reconciler, ref, w.informers.version(clusterIDInformer, ref.Key()))
		if err != nil {
			return nil, err
		}
		id := string(secret.Data[resources.InitialClusterIDKey])
		if id != "" && (id != credentials.ClusterID || slices.Contains(left, namespace)) {
			stale = append(stale, secret)
		}
	}
	return stale, nil
}

func (w *work) deleteLeftovers(ctx context.Context, found leftovers) error {
	for _, secret := range found.clusterIDs {
		ref := resources.SecretRef(secret.Namespace, secret.Name)
		delete(w.lastRead, ref)
		if err := w.deleteExactly(ctx, secret); err != nil {
			return lifecycle.Transient(v1alpha1.ReasonDeletionOfOrphansFailed, "Cannot delete %s: %w", located(ref), err)
		}
		if len(secret.Finalizers) > 0 {
			return lifecycle.Stalled(v1alpha1.ReasonDeletionOfOrphansFailed, "%s holds the old cluster ID; remove its finalizers %s", located(ref), secret.Finalizers)
		}
	}
	_, err := w.deleteAllBut(ctx, found.credentials, nil)
	return withReason(v1alpha1.ReasonResourceRemovalFailed, err)
}

// deleteExactly deletes that very object, unless it is on its way already.
func (r *reconciler) deleteExactly(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	return apply.DeleteByUID(ctx, r.env.Client, obj)
}
