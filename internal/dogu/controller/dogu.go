package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	"github.com/quintet-ops/quintet/internal/dogu/registry"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// legacyManager is the field manager of the legacy operator, which the objects from images keep.
const legacyManager = "k8s-dogu-operator"

// recheck is how often that is looked at again which cannot be watched: etcd, and a registry's refusal.
const recheck = time.Minute

// dogus is the Dogu controller.
type dogus struct {
	indexes

	env      operator.Env
	settings *settings
	store    *dataobject.Store
	rewrites registry.Rewrites

	// process tells this process's checkpoint pods from those in which an earlier one may have left a command running.
	process      types.UID
	exec         *podexec.Runner
	children     *apply.Applier
	imageObjects *apply.Applier
	memory       memory
	// interests are the names that reconciles looked up. They come from descriptors, transitively.
	interests lifecycle.Interests[client.ObjectKey]
	// upgradeGate lets one dogu at a time decide to upgrade, so that a dogu and its dependant never both do.
	upgradeGate sync.Mutex
}

// reconciliation is one reconcile of one Dogu, with what it has read.
type reconciliation struct {
	*dogus
	*lifecycle.Reconciliation[*v2.Dogu]

	dogu         *v2.Dogu
	objects      *dataobject.Session
	registry     registry.Registry
	registration registry.Registration
	images       imageRecord
	// deployment is nil while there is none.
	deployment *appsv1.Deployment
	pods       []corev1.Pod

	usesExecPod, usesCheckpointPod, resizing bool
	// keepsPod holds back a restart onto a configuration that has lost an account.
	keepsPod bool
	// configWritten is the last write to the configuration whose content the Deployment has.
	configWritten time.Time
}

func newDogus(ctx context.Context, env operator.Env, s *settings) (*dogus, error) {
	indexes, err := newIndexes(ctx, env)
	if err != nil {
		return nil, err
	}
	exec, err := podexec.New(env)
	return &dogus{
		indexes: indexes, env: env, settings: s, exec: exec, store: dataobject.NewStore(env), process: uuid.NewUUID(),
		children: apply.New(env, "dogu-operator", legacyManager, "manager"), imageObjects: apply.New(env, legacyManager),
	}, err
}

func (d *dogus) registryOn(objects *dataobject.Session) registry.Registry {
	if d.settings.usesEtcd() {
		return registry.Etcd{Objects: objects, Outside: d.env.Outside, Endpoint: d.settings.etcdEndpoint}
	}
	return registry.Kubernetes{Objects: objects, Rewrites: &d.rewrites}
}

func (d *dogus) controller() operator.Controller {
	reconciler := &lifecycle.Reconciler[*v2.Dogu]{
		Env: d.env, Finalizer: "k8s.cloudogu.com/dogu-cleanup", LegacyFinalizers: []string{"dogu-finalizer"}, Record: doguRecord,
		Converge: func(ctx context.Context, r *lifecycle.Reconciliation[*v2.Dogu]) (lifecycle.Outcome, error) {
			return d.begin(r).converge(ctx)
		},
		Finalize: func(ctx context.Context, r *lifecycle.Reconciliation[*v2.Dogu]) error {
			return d.begin(r).finalize(ctx)
		},
		Orphan: func(ctx context.Context, r *lifecycle.Reconciliation[*v2.Dogu]) error {
			return d.begin(r).releaseData(ctx, dataobject.Orphan)
		},
		Mirror: func(dogu *v2.Dogu, outcome lifecycle.Outcome) {
			mirror(dogu, outcome)
			observeHealth(dogu, outcome)
		},
		Forget: func(key client.ObjectKey) {
			d.memory.forget(key)
			d.interests.Forget(key)
			forgetHealth(key)
		},
	}
	return reconciler.Controller(d.watch)
}

func (d *dogus) begin(r *lifecycle.Reconciliation[*v2.Dogu]) *reconciliation {
	d.interests.Forget(client.ObjectKeyFromObject(r.Object))
	d.noteInterest(r.Object, sharedSettings)
	if d.settings.usesEtcd() {
		r.RequeueAfter(recheck)
	}
	objects := d.store.Begin(r.Object.Namespace, r.Commit)
	return &reconciliation{dogus: d, Reconciliation: r, dogu: r.Object, objects: objects, registry: d.registryOn(objects)}
}

func (r *reconciliation) converge(ctx context.Context) (lifecycle.Outcome, error) {
	r.keepDeletionPolicy()
	if err := r.observe(ctx); err != nil {
		return lifecycle.Outcome{}, err
	}
	defer r.updateHealth()
	if err := r.protectData(ctx); err != nil {
		return lifecycle.Outcome{}, err
	}
	if err := r.checkIdentity(); err != nil {
		return lifecycle.Outcome{}, err
	}
	if r.dogu.Spec.PauseReconciliation {
		return lifecycle.Outcome{State: lifecycle.StatePaused, Reason: lifecycle.ReasonPaused, Message: "Nothing is changed until spec.pauseReconciliation is removed"}, nil
	}
	r.AddFinalizer()
	// Writes to etcd do not go through the session, which confirms before its own.
	if r.HasChanges() || r.settings.usesEtcd() {
		if err := r.objects.Confirm(ctx); err != nil {
			return lifecycle.Outcome{}, err
		}
	}
	if err := r.recoverProgress(ctx); err != nil {
		return lifecycle.Outcome{}, err
	}
	actionErr := r.takeAction(ctx)
	if lifecycle.IsInterrupted(actionErr) {
		return lifecycle.Outcome{}, actionErr
	}
	err := r.checkData(ctx)
	if err == nil && r.dogu.Status.InstalledVersion == "" {
		err = r.install(ctx)
	}
	if err == nil {
		err = r.maintain(ctx)
	}
	if lifecycle.IsInterrupted(err) {
		return lifecycle.Outcome{}, err
	}
	if err = errors.Join(err, actionErr, r.removeIdlePods(ctx)); err != nil {
		return lifecycle.Outcome{}, err
	}
	return r.success(), r.awaitRollout()
}

func (r *reconciliation) observe(ctx context.Context) (err error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: r.dogu.Name}}
	exists, err := r.objects.Read(ctx, deployment)
	if err != nil {
		return err
	}
	if exists {
		r.deployment = deployment
	}
	pods, err := r.podsByDogu.Referrers(ctx, client.ObjectKeyFromObject(r.dogu))
	if err != nil {
		return err
	}
	r.pods = nil
	for _, pod := range pods {
		r.pods = append(r.pods, *pod.DeepCopy())
	}
	if r.images, err = r.readImageRecord(ctx); err != nil {
		return err
	}
	r.registration, err = r.registry.Registration(ctx, r.dogu.Namespace, r.dogu.Name)
	return err
}

func (r *reconciliation) checkIdentity() error {
	spec := r.dogu.Spec
	if err := descriptor.ValidateName(spec.Name); err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidSpec, "spec.name: %w", err)
	}
	if simple := (&descriptor.Descriptor{Name: spec.Name}).SimpleName(); simple != r.dogu.Name {
		return lifecycle.Stalled(v2.ReasonInvalidSpec, "a Dogu for %s must be named %s", spec.Name, simple)
	}
	if _, err := descriptor.ParseVersion(spec.Version); err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidSpec, "spec.version: %w", err)
	}
	return r.checkRegistry()
}

// checkRegistry keeps a dogu from being set up anew, with new accounts, in a registry that it does not read.
func (r *reconciliation) checkRegistry() error {
	if r.deployment == nil {
		return nil
	}
	for _, volume := range r.deployment.Spec.Template.Spec.Volumes {
		switch {
		case volume.Secret == nil || r.registration.Current != "":
		case volume.Secret.SecretName == resources.PrivateName(r.dogu.Name) && !r.settings.usesEtcd():
			return lifecycle.Stalled(v2.ReasonWrongRegistry, "the dogu runs with its configuration in etcd; set the chart value registry=etcd")
		case volume.Secret.SecretName == resources.ConfigName(r.dogu.Name) && r.settings.usesEtcd():
			return lifecycle.Stalled(v2.ReasonWrongRegistry, "the dogu runs with its configuration in ConfigMaps; set the chart value registry=kubernetes")
		}
	}
	return nil
}

// install brings up a dogu that does not run yet. Retained data gets its own version first, and is then upgraded.
func (r *reconciliation) install(ctx context.Context) error {
	name, version := r.dogu.Spec.Name, r.dogu.Spec.Version
	if r.images.installed != "" {
		name, version = "", r.images.installed
	}
	d, err := r.descriptorFor(ctx, name, version)
	if err != nil {
		return err
	}
	started := r.deployment != nil && ptr.Deref(r.deployment.Spec.Replicas, 1) > 0 && r.registration.Current == version
	if !started && !r.dogu.Spec.Stopped {
		if err := r.validate(d); err != nil {
			return err
		}
		if err := r.checkDependencies(ctx, d); err != nil {
			return err
		}
	}
	if err := r.deploy(ctx, d); err != nil {
		return err
	}
	if err := r.awaitRollout(); err != nil {
		return err
	}
	if err := r.markInstalled(ctx, version); err != nil {
		return err
	}
	r.Event("Installation", "Installed %s %s", d.Name, version)
	return nil
}

// maintain keeps the installed version running, also while the spec asks for another that is refused.
func (r *reconciliation) maintain(ctx context.Context) error {
	refusal := r.planVersionChange(ctx)
	switch {
	case lifecycle.IsInterrupted(refusal):
		return refusal
	case r.dogu.Status.Rollback != nil:
		return r.rollBack(ctx)
	case r.dogu.Status.Upgrade != nil && refusal != nil:
		// The user wants to go back, so no further script runs.
		return errors.Join(refusal, r.deployVersion(ctx, r.registration.Current))
	case r.dogu.Status.Upgrade != nil:
		return r.upgrade(ctx)
	}
	err := r.deployVersion(ctx, r.dogu.Status.InstalledVersion)
	if err == nil {
		err = r.markInstalled(ctx, r.dogu.Status.InstalledVersion)
	}
	if lifecycle.IsInterrupted(err) || err != nil && refusal != nil && err.Error() == refusal.Error() {
		return err
	}
	return errors.Join(err, refusal)
}

func (r *reconciliation) deployVersion(ctx context.Context, version string) error {
	d, err := r.descriptorFor(ctx, "", version)
	if err != nil {
		return err
	}
	return r.deploy(ctx, d)
}

func (r *reconciliation) validate(d *descriptor.Descriptor) error {
	if err := resources.Validate(r.dogu.Spec, d); err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidSpec, "%w", err)
	}
	return nil
}

// deploy makes one version the one that runs. An account or a larger volume that cannot be had is reported,
// but holds back only a first start.
func (r *reconciliation) deploy(ctx context.Context, d *descriptor.Descriptor) error {
	if err := r.validate(d); err != nil {
		return err
	}
	if err := r.register(ctx, d); err != nil {
		return err
	}
	facts, err := r.prepareImage(ctx, d)
	if err != nil {
		return err
	}
	if err := r.importSetupSecrets(ctx, facts.Extension); err != nil {
		return err
	}
	accountErr := r.ensureAccounts(ctx, d)
	firstStart := r.dogu.Status.InstalledVersion == "" && !r.dogu.Spec.Stopped
	if accountErr != nil && (firstStart || lifecycle.IsInterrupted(accountErr) || r.keepsPod && r.deployment == nil) {
		return accountErr
	}
	if err := r.applyNetwork(ctx, d, facts.Config); err != nil {
		return err
	}
	volume, err := r.ensureVolume(ctx, d)
	if err != nil {
		return err
	}
	producer, err := r.producerInCheckpoint(ctx)
	if err != nil {
		return err
	}
	if err := r.applyDeployment(ctx, d, facts.Extension, volume.needsStop || producer != "" || r.isDownForCheckpoint(d)); err != nil {
		return err
	}
	if producer != "" {
		return lifecycle.Waiting(v2.ReasonStoppedForProducer, "the dogu is stopped until %s has finished its upgrade or rollback, so that no write of it is lost", producer)
	}
	return errors.Join(accountErr, volume.problem)
}

func (r *reconciliation) success() lifecycle.Outcome {
	switch spec := r.dogu.Spec; {
	case spec.Stopped:
		return lifecycle.Ready(v2.ReasonStopped, "%s %s is installed, and stopped by spec.stopped", spec.Name, spec.Version)
	case spec.SupportMode:
		return lifecycle.Ready(v2.ReasonSupportMode, "%s %s runs in support mode, without its program", spec.Name, spec.Version)
	default:
		return lifecycle.Ready(v2.ReasonSucceeded, "%s %s is installed and available", spec.Name, spec.Version)
	}
}
