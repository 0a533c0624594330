package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/btp/resources"
	"github.com/quintet-ops/quintet/pkg/apis/btp/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/bounded"
)

// holdChanges keeps the running cluster ID and credentials namespace where a new one would cut instances off.
// All else is applied meanwhile.
func (w *work) holdChanges(ctx context.Context, p *plan) error {
	if w.inventory.Adopting != "" {
		return nil
	}
	if err := w.holdClusterID(ctx, p); err != nil {
		return err
	}
	running := p.liveConfig.Data[resources.ReleaseNamespaceKey]
	if running == "" {
		return nil
	}
	left, err := w.secretsLeftBehind(ctx, running, p.credentials.Namespace)
	if left != "" {
		p.held, p.credentials.Namespace = append(p.held, "The credentials stay in "+running+" for now. "+left), running
	}
	return err
}

func (w *work) holdClusterID(ctx context.Context, p *plan) error {
	running, wanted := p.liveConfig.Data[resources.ClusterIDKey], p.credentials.ClusterID
	if running == "" {
		stale, err := w.staleClusterIDs(ctx, p.credentials, nil)
		if err != nil || len(stale) == 0 {
			return withReason(v1alpha1.ReasonGettingClusterIDSecretFailed, err)
		}
		running = string(stale[0].Data[resources.InitialClusterIDKey])
	}
	if running == wanted || w.resource.Annotations[v1alpha1.ConfirmClusterIDAnnotation] == wanted {
		return nil
	}
	found, err := w.findBlockers(ctx)
	if err != nil || len(found.instances) == 0 {
		return err
	}
	p.credentials.ClusterID = running
	p.held = append(p.held, fmt.Sprintf("The cluster ID stays %q, because under another the operand may not find %s in SAP BTP. "+
		"Set cluster_id back, or annotate this resource with %s=%s", running, describeBlockers(found.summary()), v1alpha1.ConfirmClusterIDAnnotation, wanted))
	return nil
}

// secretsLeftBehind names the tenants' credentials that are in one namespace and not in the other. The operand
// would silently use the default credentials in their place.
func (w *work) secretsLeftBehind(ctx context.Context, from, to string) (sentence string, err error) {
	if from == to {
		return "", nil
	}
	named := sets.New[string]()
	page := fullListOf(instanceKind)
	err = w.eachPage(ctx, instanceKind, page, func() error {
		for _, instance := range page.Items {
			named.Insert(text(&instance, "spec", "btpAccessCredentialsSecret"))
		}
		return nil
	})
	here, there := metadataListOf(corev1.SchemeGroupVersion, "Secret"), metadataListOf(corev1.SchemeGroupVersion, "Secret")
	if err := errors.Join(err, w.env.Live.List(ctx, here, client.InNamespace(from)), w.env.Live.List(ctx, there, client.InNamespace(to))); err != nil {
		return "", fmt.Errorf("compare the Secrets of %s and %s: %w", from, to, err)
	}
	left := sets.New[string]()
	for _, secret := range here.Items {
		if name := secret.Name; name != resources.OperandSecret && strings.HasSuffix(strings.TrimSuffix(name, "-tls"), resources.OperandSecret) || named.Has(name) {
			left.Insert(name)
		}
	}
	for _, secret := range there.Items {
		left.Delete(secret.Name)
	}
	if left.Delete(resources.OperandSecret).Len() == 0 {
		return "", nil
	}
	names := sets.List(left)
	return fmt.Sprintf("Tenants would lose %d Secret(s) of %s (%s); copy them to %s", len(names), from, bounded.Join(names, ", "), to), nil
}
