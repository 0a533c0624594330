// Package backup holds the controllers of Stores and Backups.
package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/keyref"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/storeref"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// cancelPatience is how long the deletion of a running Backup waits for an agent that does not answer.
const cancelPatience = time.Minute

type (
	backups              struct{ *state }
	backupReconciliation = lifecycle.Reconciliation[*v1alpha1.Backup]
)

// state is what the two controllers share.
type state struct {
	loop.Shared
	images resources.Images
	// lookedUp has, by a Backup's key, its last look into its Store.
	lookedUp sync.Map

	storesBySecret, storesByConfigMap *lifecycle.Reference[*v1alpha1.Store]
	backupsByStore                    *lifecycle.Reference[*v1alpha1.Backup]
}

var storeReasons = storeref.Reasons{Missing: v1alpha1.ReasonStoreAccessError, Variable: v1alpha1.ReasonStoreMissingVariable}

// Controllers returns the loops of Stores and Backups.
func Controllers(ctx context.Context, shared loop.Shared, images resources.Images) ([]operator.Controller, error) {
	i := &loop.Indexer{Env: shared.Env}
	s := &state{
		Shared:            shared,
		images:            images,
		storesBySecret:    loop.IndexNames(ctx, i, "secret", func(s *v1alpha1.Store) []string { return keyref.SecretNames(storeref.EnvSources(s)...) }),
		storesByConfigMap: loop.IndexNames(ctx, i, "configMap", func(s *v1alpha1.Store) []string { return keyref.ConfigMapNames(storeref.EnvSources(s)...) }),
		backupsByStore:    loop.IndexNames(ctx, i, "store", func(b *v1alpha1.Backup) []string { return []string{b.StoreName()} }),
	}
	return []operator.Controller{stores{s}.controller(), backups{s}.controller(), retentionLoop(shared)}, i.Err
}

func (c backups) controller() operator.Controller {
	forget := func(key client.ObjectKey) { c.lookedUp.Delete(key) }
	return loop.Controller(c.Shared, &lifecycle.Reconciler[*v1alpha1.Backup]{Record: record(), Converge: c.converge, Finalize: c.finalize, Forget: forget}, func(b *builder.Builder) {
		b.Watches(&v1alpha1.Instance{}, c.BackupsByInstance.Wake(), loop.ChangesForDependants(v1alpha1.ConditionServing)).
			Watches(&v1alpha1.Store{}, c.backupsByStore.Wake()).
			Owns(&corev1.Pod{})
	})
}

func (c backups) converge(ctx context.Context, rec *backupReconciliation) (lifecycle.Outcome, error) {
	backup, status := rec.Object, &rec.Object.Status
	if err := c.adoptLegacy(ctx, backup); err != nil {
		return lifecycle.Outcome{}, err
	}
	if status.Result == "" {
		if err := c.run(ctx, rec); err != nil {
			return lifecycle.Outcome{}, err
		}
	}
	rec.RemoveFinalizer()
	note, err := c.prune(ctx, rec)
	if err != nil {
		return lifecycle.Outcome{}, err
	}
	if err := errors.Join(c.lookUp(ctx, rec), c.verify(ctx, rec)); lifecycle.IsInterrupted(err) {
		return lifecycle.Outcome{}, err
	} else if err != nil {
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
	}
	return outcomeOf(backup.Status, note)
}

func outcomeOf(status v1alpha1.BackupStatus, note string) (none lifecycle.Outcome, err error) {
	details := status.Details
	where := fmt.Sprintf("at %s in bucket %s", details.Location, details.Bucket)
	if details.DumpCause != "" {
		note = "; it is no copy, because " + details.DumpCause + note
	}
	switch {
	case status.Result == v1alpha1.BackupFailed:
		return none, lifecycle.Stalled(v1alpha1.ReasonFailed, "The backup failed: %s", status.Cause)
	case details.Backend == v1alpha1.BackendBlackhole:
		return lifecycle.Ready(v1alpha1.ReasonSucceeded, "The backup was discarded, as Store %s is a blackhole%s", details.Store, note), nil
	case status.Missing != "":
		return none, lifecycle.Stalled(v1alpha1.ReasonMissing, "The backup is gone, or the keys of Store %s can no longer read it: %s", details.Store, status.Missing)
	case status.Verification != nil && status.Verification.Failure != "":
		return none, lifecycle.Stalled(v1alpha1.ReasonRestoreFailed, "The backup %s could not be restored: %s", where, status.Verification.Failure)
	case status.Result == v1alpha1.BackupIncomplete:
		return none, lifecycle.Stalled(v1alpha1.ReasonIncomplete, "The dump %s can be restored, but %s%s", where, status.Cause, note)
	case details.SHA256 == "":
		return lifecycle.Ready(v1alpha1.ReasonSucceeded, "The legacy operator reported a dump at %s, and did not check it", details.Location), nil
	case details.Method == "":
		return lifecycle.Ready(v1alpha1.ReasonSucceeded, "The dump is %s. It is unchecked, and some values may differ: an agent of an earlier release made it%s", where, note), nil
	}
	return lifecycle.Ready(v1alpha1.ReasonSucceeded, "The %s is %s%s", strings.ToLower(string(details.Method)), where, note), nil
}

// adoptLegacy keeps a Backup of the legacy operator from being run again, and from going with its Instance.
func (c backups) adoptLegacy(ctx context.Context, backup *v1alpha1.Backup) error {
	if i := slices.IndexFunc(backup.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == "Instance" && owner.APIVersion == v1alpha1.GroupVersion.String() && owner.Name == backup.Spec.Instance
	}); i >= 0 {
		freed := backup.DeepCopy()
		freed.OwnerReferences = slices.Delete(freed.OwnerReferences, i, i+1)
		if err := c.Client.Patch(ctx, freed, client.MergeFromWithOptions(backup, client.MergeFromWithOptimisticLock{})); err != nil {
			return fmt.Errorf("remove the reference to its Instance: %w", err)
		}
		return lifecycle.ErrReconcileAgain
	}
	switch status := &backup.Status; {
	case status.Result != "" || status.Details.Instance != "":
	case status.Reason == v1alpha1.ReasonSucceeded:
		status.Result = v1alpha1.BackupSucceeded
	case status.Details.Location != "" || status.Reason == v1alpha1.ReasonFailed:
		status.Result, status.Cause = v1alpha1.BackupFailed, "the legacy operator did not finish it"
	}
	return nil
}

// finalize stops a dump under way. A whole one stays in its Store.
func (c backups) finalize(ctx context.Context, rec *backupReconciliation) error {
	backup := rec.Object
	if !isUnderWay(backup) {
		return nil
	}
	s, err := c.agentOf(ctx, backup)
	if err == nil {
		err = c.cancel(ctx, s, backup)
	}
	if errors.Is(err, members.ErrAgentFailed) && c.Clock.Since(backup.DeletionTimestamp.Time) < cancelPatience {
		return err
	}
	return nil
}
