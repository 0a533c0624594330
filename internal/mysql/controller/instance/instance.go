// Package instance holds the controller of Instances: their Secrets, Service, StatefulSet, volume and schedules.
package instance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quintet-ops/quintet/internal/mysql/children"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/sqlname"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// maxInstanceName leaves room for the suffix of the revision label that a StatefulSet gives its pods.
const maxInstanceName = 52

type (
	instances struct {
		loop.Shared
		Settings
		keeper children.Keeper
	}
	instanceReconciliation = lifecycle.Reconciliation[*v1alpha1.Instance]
)

// Settings are the operator's flags that concern Instances.
type Settings struct {
	Images       resources.Images
	Certificates resources.Certificates
}

var record = &lifecycle.Record[*v1alpha1.Instance, v1alpha1.InstanceRecord]{
	Get: func(i *v1alpha1.Instance) v1alpha1.InstanceRecord { return i.Status.Applied },
	Set: func(i *v1alpha1.Instance, r v1alpha1.InstanceRecord) { i.Status.Applied = r },
}

// Controller returns the loop of Instances.
func Controller(ctx context.Context, shared loop.Shared, settings Settings) (operator.Controller, error) {
	c, i := instances{Shared: shared, Settings: settings}, &loop.Indexer{Env: shared.Env}
	c.keeper = children.Keeper{Shared: shared, Issuer: settings.Certificates, OperatorNamespace: operator.PodNamespace()}
	bySecret := loop.IndexNames(ctx, i, "secret", func(instance *v1alpha1.Instance) []string {
		return append(children.SecretNames(instance), ptr.Deref(instance.Spec.TLS, v1alpha1.TLS{}).SecretName)
	})
	// A restore from a Backup may use any Store, so all are under their namespace.
	byRestore := loop.Index(ctx, i, "restore", func(instance *v1alpha1.Instance) []client.ObjectKey {
		if instance.Spec.Restore == (v1alpha1.Restore{}) {
			return nil
		}
		return loop.NamespaceOf(instance)
	})
	byBackup := loop.IndexNames(ctx, i, "backup", func(instance *v1alpha1.Instance) []string { return []string{instance.Spec.Restore.Backup} })

	controller := loop.Controller(shared, &lifecycle.Reconciler[*v1alpha1.Instance]{Record: record, Converge: c.converge, Finalize: c.keeper.Finalize, Forget: c.forget}, func(b *builder.Builder) {
		byLabel := loop.WakeNamed(func(child client.Object) []string { return []string{resources.InstanceOf(child)} })
		ended := builder.WithPredicates(loop.ResultChanged())
		b.Watches(&appsv1.StatefulSet{}, byLabel).Watches(&corev1.Pod{}, byLabel).
			Watches(&v1alpha1.Instance{}, loop.WakeItself(), loop.ReplicationChanged()).Watches(&policyv1.PodDisruptionBudget{}, byLabel).
			Watches(&corev1.Service{}, byLabel).Watches(&corev1.PersistentVolumeClaim{}, byLabel).Watches(&networkingv1.NetworkPolicy{}, byLabel).
			WatchesMetadata(&corev1.Secret{}, bySecret.Wake()).
			Watches(&v1alpha1.Store{}, loop.WakeReferrers(byRestore, loop.NamespaceOf[*v1alpha1.Store])).
			Watches(&v1alpha1.Backup{}, byBackup.Wake(), ended).
			Watches(&v1alpha1.Backup{}, loop.WakeNamed(func(b *v1alpha1.Backup) []string { return []string{b.InstanceName()} }), ended).
			Watches(&v1alpha1.Operation{}, loop.WakeNamed(func(o *v1alpha1.Operation) []string { return []string{o.Spec.Instance} }))
	})
	watch := controller.Watch
	controller.Watch = func(mgr manager.Manager, b *builder.Builder) error {
		return errors.Join(watch(mgr, b), mgr.Add(shared.Drift))
	}
	return controller, i.Err
}

func (c instances) forget(key client.ObjectKey) {
	c.Members.Forget(key.Namespace, resources.PodName(key.Name))
	forgetSeries(key)
}

func (c instances) converge(ctx context.Context, rec *instanceReconciliation) (lifecycle.Outcome, error) {
	instance := rec.Object
	instance.Status.Applied.ID = instance.ID()
	w, err := c.gather(ctx, instance)
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	if w.hasMembers() {
		w.joinGroup(instance)
	}
	w.reportServing(instance)
	if w.serverErr = c.observeServer(ctx, rec, &w); lifecycle.IsInterrupted(w.serverErr) {
		return lifecycle.Outcome{}, w.serverErr
	}
	scheduleNotes, err := c.runSchedules(ctx, rec, w)
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	if instance.Spec.Stopped && !w.legacy() {
		backupDue.SetTime(instance, time.Time{})
	}
	if w.restarts, err = c.dueRestarts(ctx, instance, w.Set); err != nil {
		return lifecycle.Outcome{}, err
	}
	if err := w.checkOurs(instance); err != nil {
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Outcome{}, err
	}
	notes, err := c.ensureServer(ctx, rec, w)
	if errors.Is(w.serverErr, errDataLost) && !lifecycle.IsInterrupted(err) || err == nil {
		err = w.serverErr
	}
	dataLost.SetFlag(instance, errors.Is(err, errDataLost))
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	if instance.Spec.Stopped {
		return lifecycle.Ready(v1alpha1.ReasonStopped, "MySQL is stopped by spec.stopped, and its data is kept"), nil
	}
	contentNotes, err := c.ensureContent(ctx, rec, w)
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	message := slices.Concat([]string{fmt.Sprintf("MySQL %s is ready", instance.Status.Version)}, contentNotes, notes, w.groupNotes(ctx, instance), w.containerNotes(instance), scheduleNotes)
	return lifecycle.Ready(v1alpha1.ReasonStatefulSetReady, "%s", strings.Join(message, "; ")), nil
}

// ensureServer returns no error once the present spec serves.
func (c instances) ensureServer(ctx context.Context, rec *instanceReconciliation, w workload) (notes []string, err error) {
	instance := rec.Object
	options, specErr := checkSpec(instance)
	if specErr == nil && w.Set == nil && w.pvc == nil && !instance.HasServed() && instance.Spec.Restore != (v1alpha1.Restore{}) {
		if _, err := c.restoreRequest(ctx, instance); err != nil {
			return nil, err
		}
	}
	var serviceErr error
	if specErr == nil {
		notes, serviceErr = c.ensureService(ctx, rec, w)
	}
	// A server that exists is stopped, started and has its certificates renewed, whatever is wrong with the spec.
	var certificates children.Certificates
	if specErr == nil || w.Set != nil && !w.legacy() {
		if certificates, err = c.ensureBasics(ctx, rec, w); err != nil {
			return nil, err
		}
	}
	if specErr != nil {
		return nil, loop.InvalidSpec(specErr)
	}
	// The extra Service must lead to one pod before there are three.
	networkErr := c.keeper.EnsureNetwork(ctx, rec)
	if err := errors.Join(serviceErr, c.keeper.MarkPVCs(ctx, rec, w.pvcs), c.ensureGroupChildren(ctx, rec, w)); err != nil {
		return nil, err
	}
	// Replicas that join would have to verify the certificate that is kept.
	if lifecycle.IsInterrupted(networkErr) || certificates.Refusal != nil && instance.WantsGroup() && !instance.IsReplicated() {
		return nil, errors.Join(networkErr, certificates.Refusal)
	}
	heldErr, err := c.ensureStatefulSet(ctx, rec, &w, options)
	if err != nil {
		return nil, err
	}
	notes = slices.Concat(notes, certificates.Notes, pendingNotes(instance))
	for _, pvc := range w.pvcs {
		storageNotes, storageErr := c.keeper.GrowStorage(ctx, rec, pvc)
		notes, err = append(notes, storageNotes...), errors.Join(err, storageErr)
	}
	return notes, errors.Join(heldErr, err, networkErr, certificates.Refusal, c.awaitPod(ctx, rec, w))
}

func (c instances) ensureBasics(ctx context.Context, rec *instanceReconciliation, w workload) (certificates children.Certificates, err error) {
	if err := c.keeper.EnsurePasswords(ctx, rec, w.adoption(rec.Object)...); err != nil {
		return certificates, err
	}
	if certificates, err = c.keeper.EnsureCertificates(ctx, rec); err != nil {
		return certificates, err
	}
	certificateExpiry.SetTime(rec.Object, certificates.Expiry)
	if w.Set == nil || w.legacySet {
		return certificates, nil
	}
	return certificates, c.keeper.StopOrStart(ctx, rec, w.Set)
}

func pendingNotes(instance *v1alpha1.Instance) (notes []string) {
	if instance.IsReplicated() && !instance.WantsGroup() && !instance.MayRestart() {
		instance.Status.Pending = append(instance.Status.Pending, "the replicas")
	}
	if pending := instance.Status.Pending; len(pending) > 0 {
		notes = append(notes, "the next restart changes "+strings.Join(pending, ", "))
	}
	return notes
}

func checkSpec(instance *v1alpha1.Instance) (options []string, err error) {
	spec := instance.Spec
	switch {
	case len(instance.Name) > maxInstanceName || len(validation.IsDNS1123Label(instance.Name)) > 0:
		return nil, fmt.Errorf("an Instance's name can have at most %d characters, and no dot", maxInstanceName)
	case spec.Storage.Size != nil && spec.Storage.Size.Sign() <= 0:
		return nil, errors.New("spec.storage.size must be positive")
	case spec.Storage.Scratch != nil && spec.Storage.Scratch.Size.Sign() <= 0:
		return nil, errors.New("spec.storage.scratch.size must be positive")
	case spec.Database != "":
		if err := sqlname.CheckDatabase(spec.Database); err != nil {
			return nil, fmt.Errorf("spec.database: %w", err)
		}
	}
	if err := resources.CheckPod(instance); err != nil {
		return nil, err
	}
	if options, err = resources.ServerOptions(spec.Config); err != nil {
		return nil, err
	}
	if instance.WantsGroup() || instance.IsReplicated() {
		if err := resources.CheckGroupOptions(options); err != nil {
			return nil, err
		}
	}
	if spec.Archive != nil {
		if err := resources.CheckArchiveOptions(options); err != nil {
			return nil, err
		}
	}
	return options, resources.CheckOptions(options, spec.Resources.Limits.Memory())
}

// ensureService takes a second name, for good, if the Instance's own cannot be had.
func (c instances) ensureService(ctx context.Context, rec *instanceReconciliation, w workload) (notes []string, err error) {
	instance, applied := rec.Object, &rec.Object.Status.Applied
	w.joinGroup(instance)
	applied.HasPrimaryService = applied.HasPrimaryService || instance.IsReplicated()
	if applied.Service == "" && len(validation.IsDNS1035Label(instance.Name)) == 0 {
		if err = c.ensurePrimaryServices(ctx, rec, resources.PrimaryServices(instance)[:1]); err == nil {
			return nil, c.ensurePrimaryServices(ctx, rec, resources.PrimaryServices(instance)[1:])
		} else if !apply.IsForeign(err) {
			return nil, err
		}
	}
	applied.Service = resources.SpareServiceName(instance.Name)
	err = c.ensurePrimaryServices(ctx, rec, resources.PrimaryServices(instance))
	return []string{fmt.Sprintf("its Service is %s, because the name %s is someone else's or is not valid for one", applied.Service, instance.Name)}, err
}

// ensurePrimaryServices only creates those of a group. The replication loop moves them.
func (c instances) ensurePrimaryServices(ctx context.Context, rec *instanceReconciliation, services []*corev1.Service) error {
	return c.keeper.EnsureServices(ctx, rec, slices.DeleteFunc(services, func(service *corev1.Service) bool {
		var stored corev1.Service
		return rec.Object.IsReplicated() && c.Client.Get(ctx, client.ObjectKeyFromObject(service), &stored) == nil && metav1.IsControlledBy(&stored, rec.Object)
	}))
}
