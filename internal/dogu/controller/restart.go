package controller

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

type restartReconciliation = lifecycle.Reconciliation[*v2.DoguRestart]

// restarts is the DoguRestart controller. It toggles the Dogu's stopped, for one restart of a dogu at a time.
type restarts struct {
	env      operator.Env
	settings *settings
}

func restartController(ctx context.Context, env operator.Env, s *settings) (operator.Controller, error) {
	r := restarts{env: env, settings: s}
	byDogu, err := lifecycle.NewReference(ctx, env, "dogu", func(restart *v2.DoguRestart) []client.ObjectKey {
		if restart.Status.Phase.IsFinal() {
			return nil
		}
		return lifecycle.KeysInNamespace(restart, restart.Spec.DoguName)
	})
	reconciler := &lifecycle.Reconciler[*v2.DoguRestart]{
		Env: env, Finalizer: "quintet.dev/start-dogu", Record: restartRecord, Converge: r.converge, Finalize: r.finalize, Orphan: r.finalize,
	}
	return reconciler.Controller(func(_ manager.Manager, b *builder.Builder) error {
		b.Watches(&v2.Dogu{}, byDogu.Wake())
		b.Watches(&v2.DoguRestart{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
			siblings := byDogu.Requests(ctx, lifecycle.KeysInNamespace(changed, changed.(*v2.DoguRestart).Spec.DoguName)...)
			return slices.DeleteFunc(siblings, func(sibling reconcile.Request) bool { return sibling.Name == changed.GetName() })
		}))
		return nil
	}), err
}

func (r restarts) converge(ctx context.Context, rec *restartReconciliation) (lifecycle.Outcome, error) {
	restart := rec.Object
	if !restart.Status.Phase.IsFinal() {
		if err := r.advance(ctx, rec); err != nil {
			return lifecycle.Outcome{}, err
		}
		// Stored before the finalizer goes and before the history is counted.
		if err := rec.Persist(ctx); err != nil {
			return lifecycle.Outcome{}, err
		}
	}
	rec.RemoveFinalizer()
	if err := r.pruneHistory(ctx, restart); err != nil {
		return lifecycle.Outcome{}, err
	}
	if restart.Status.Phase != v2.RestartCompleted {
		return lifecycle.Outcome{}, lifecycle.Stalled(v2.ReasonDoguNotFound, "there was no Dogu %s; create another DoguRestart when there is", restart.Spec.DoguName)
	}
	return lifecycle.Ready(v2.ReasonRestartCompleted, "Dogu %s was restarted", restart.Spec.DoguName), nil
}

// advance returns nil once the phase is final.
func (r restarts) advance(ctx context.Context, rec *restartReconciliation) error {
	phase := &rec.Object.Status.Phase
	dogu := &v2.Dogu{ObjectMeta: metav1.ObjectMeta{Name: rec.Object.Spec.DoguName}}
	if err := rec.Confirm(ctx); err != nil {
		return err
	}
	exists, err := r.readDogu(ctx, rec.Object.Namespace, dogu)
	if err != nil {
		return err
	}
	if !exists || dogu.DeletionTimestamp != nil {
		*phase = v2.RestartNotFound
		return nil
	}
	if *phase == "" {
		if isChangingVersion(withRecord(dogu)) {
			return lifecycle.Waiting(v2.ReasonRestartQueued, "the upgrade or rollback of Dogu %s goes first", dogu.Name)
		}
		if err := r.awaitTurn(ctx, rec.Object); err != nil {
			return err
		}
	}
	if *phase == "" || *phase == v2.RestartStopping || *phase == v2.RestartStopFailed {
		if err := r.toggle(ctx, rec, dogu, true); err != nil {
			return err
		}
		*phase = v2.RestartStopped
		if err := rec.Persist(ctx); err != nil {
			return err
		}
	}
	if err := r.toggle(ctx, rec, dogu, false); err != nil {
		return err
	}
	*phase = v2.RestartCompleted
	return nil
}

func (r restarts) readDogu(ctx context.Context, namespace string, dogu *v2.Dogu) (bool, error) {
	if dogu.Name == "" {
		return false, nil
	}
	return dataobject.Read(ctx, r.env.Live, namespace, dogu)
}

// toggle records the phase, sets the Dogu's stopped, and returns nil once the dogu has followed.
func (r restarts) toggle(ctx context.Context, rec *restartReconciliation, dogu *v2.Dogu, stopped bool) error {
	phase, failed := v2.RestartStarting, v2.RestartStartFailed
	if stopped {
		phase, failed = v2.RestartStopping, v2.RestartStopFailed
	}
	if rec.Object.Status.Phase != failed {
		rec.Object.Status.Phase = phase
	}
	rec.AddFinalizer()
	if err := rec.Persist(ctx); err != nil {
		return err
	}
	if err := r.setStopped(ctx, dogu, stopped); err != nil {
		rec.Object.Status.Phase = failed
		return lifecycle.Transient(v2.ReasonRestarting, "set stopped of Dogu %s: %w", dogu.Name, err)
	}
	rec.Object.Status.Phase = phase
	if dogu.Status.ObservedGeneration != dogu.Generation || dogu.Status.Stopped != stopped {
		return lifecycle.Waiting(v2.ReasonRestarting, "Dogu %s has not %s yet; its Ready condition says why", dogu.Name, choose(stopped, "stopped", "started"))
	}
	return nil
}

func (r restarts) setStopped(ctx context.Context, dogu *v2.Dogu, stopped bool) error {
	if dogu.Spec.Stopped == stopped {
		return nil
	}
	before := dogu.DeepCopy()
	dogu.Spec.Stopped = stopped
	return r.env.Client.Patch(ctx, dogu, client.MergeFrom(before))
}

// finalize starts the dogu again when a restart is deleted halfway.
func (r restarts) finalize(ctx context.Context, rec *restartReconciliation) error {
	dogu := &v2.Dogu{ObjectMeta: metav1.ObjectMeta{Name: rec.Object.Spec.DoguName}}
	if exists, err := r.readDogu(ctx, rec.Object.Namespace, dogu); !exists || rec.Object.Status.Phase == "" || rec.Object.Status.Phase.IsFinal() {
		return err
	}
	return r.setStopped(ctx, dogu, false)
}

// siblings returns the restarts of the same dogu, itself included, oldest first.
func (r restarts) siblings(ctx context.Context, restart *v2.DoguRestart) ([]v2.DoguRestart, error) {
	var all v2.DoguRestartList
	err := r.env.Live.List(ctx, &all, client.InNamespace(restart.Namespace))
	same := slices.DeleteFunc(all.Items, func(other v2.DoguRestart) bool { return other.Spec.DoguName != restart.Spec.DoguName })
	for i := range same {
		same[i].Status.Phase = restartRecord.Of(&same[i])
	}
	slices.SortFunc(same, func(a, b v2.DoguRestart) int { return lifecycle.CompareAge(&a, &b) })
	return same, err
}

func (r restarts) awaitTurn(ctx context.Context, restart *v2.DoguRestart) error {
	siblings, err := r.siblings(ctx, restart)
	earlier := true
	for _, other := range siblings {
		earlier = earlier && other.UID != restart.UID
		if phase := other.Status.Phase; other.UID != restart.UID && !phase.IsFinal() && (earlier || phase != "") {
			return lifecycle.Waiting(v2.ReasonRestartQueued, "DoguRestart %s of the same dogu goes first", other.Name)
		}
	}
	return err
}

// pruneHistory deletes the oldest restarts that ended like this one, beyond the limit.
func (r restarts) pruneHistory(ctx context.Context, restart *v2.DoguRestart) error {
	completed, limit := restart.Status.Phase == v2.RestartCompleted, r.settings.failedRestarts
	if completed {
		limit = r.settings.keptRestarts
	}
	if r.settings.keepAllRestarts || limit < 0 {
		return nil
	}
	alike, err := r.siblings(ctx, restart)
	alike = slices.DeleteFunc(alike, func(other v2.DoguRestart) bool {
		return !other.Status.Phase.IsFinal() || (other.Status.Phase == v2.RestartCompleted) != completed || other.DeletionTimestamp != nil
	})
	for _, old := range alike[:max(0, len(alike)-limit)] {
		err = errors.Join(err, apply.DeleteByUID(ctx, r.env.Client, &old))
	}
	return err
}
