package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/drift"
	"github.com/quintet-ops/quintet/internal/mysql/identity"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/recovery"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/internal/mysql/retention"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/bounded"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// errDataLost is a volume that does not hold what the Instance has served.
var errDataLost = errors.New("does not hold the data that this Instance has served")

// observeServer asks a server that runs what it is, and makes sure that it has the Instance's data.
func (c instances) observeServer(ctx context.Context, rec *instanceReconciliation, w *workload) error {
	instance, applied := rec.Object, &rec.Object.Status.Applied
	if !w.isOpen(instance) || w.Set == nil || w.pvc == nil {
		return nil
	}
	agent, err := c.Members.Dial(ctx, instance)
	if err != nil {
		return err
	}
	reported, err := members.Read(ctx, agent, pb.AgentServiceClient.GetServer, &pb.GetServerRequest{})
	if err != nil {
		return err
	}
	server := reported.GetServer()
	volume := identity.Volume{Agent: agent, Server: server, PVC: w.pvc}
	found, err := volume.Read(ctx)
	if err != nil {
		return err
	}
	if applied.DataID != "" && applied.DataID != found && applied.Reinitializing == "" {
		lifecycle.SetCondition(instance, v1alpha1.ConditionServing, false, v1alpha1.ReasonDataLost, "The server has other data")
		return c.dataLost(ctx, rec, "it has other data, or has been initialised anew. An Operation of the type reinitialize accepts what it holds now")
	}
	found = cmp.Or(found, applied.Reinitializing, instance.ID())
	err = volume.Record(ctx, rec, found, func(marks map[string]string) error {
		if w.pods.AllCurrent() {
			marks[resources.LastImageAnnotation] = resources.MySQLImage(w.Set)
		}
		for _, pvc := range w.pvcs {
			if err := c.keeper.EditPVC(ctx, rec, pvc, func() { pvc.Annotations = labels.Merge(pvc.Annotations, marks) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if applied.Reinitializing != "" {
		applied.Reinitialized, applied.Reinitializing, applied.Database, applied.DatabaseRecreated = applied.Reinitializing, "", "", nil
	}
	applied.DataID, instance.Status.Version, w.agent, w.server = found, server.GetVersion(), agent, server
	setServing(instance)
	recovery.NoteServer(instance, server)
	volumeLow.SetFlag(instance, server.GetSpace() >= pb.Space_SPACE_LOW)
	return nil
}

// dataLost stalls the Instance, unless an Operation has just agreed to go on without its data.
func (c instances) dataLost(ctx context.Context, rec *instanceReconciliation, wayOn string) error {
	instance, key := rec.Object, client.ObjectKeyFromObject(rec.Object)
	operations, err := c.OperationsByInstance.Referrers(ctx, key)
	if err != nil {
		return err
	}
	for _, cached := range operations {
		consents := func(o *v1alpha1.Operation) bool {
			return o != nil && o.Spec.Instance == instance.Name && o.Spec.Type == v1alpha1.OperationTypeReinitialize && loop.IsRequested(o) && o.ID() != instance.Status.Applied.Reinitialized
		}
		if !consents(cached) {
			continue
		}
		live, err := loop.Find[v1alpha1.Operation](ctx, c.Live, instance.Namespace, cached.Name, v1alpha1.ReasonDataLost)
		if err != nil || !consents(live) {
			return cmp.Or(err, lifecycle.ErrStale)
		}
		instance.Status.Applied.Reinitializing = live.ID()
		return cmp.Or(rec.Commit(ctx), lifecycle.ErrReconcileAgain)
	}
	backups, err := c.BackupsByInstance.Referrers(ctx, key)
	if err != nil {
		return err
	}
	newest := "It has no Backup that can be restored"
	lostID := instance.Status.Applied.DataID
	if backups = slices.DeleteFunc(backups, func(b *v1alpha1.Backup) bool {
		return !b.IsRestorable() || lostID != "" && cmp.Or(b.Status.Details.DataID, lostID) != lostID
	}); len(backups) > 0 {
		newest = "Its newest Backup is " + slices.MaxFunc(backups, retention.ByAge).Name
	}
	return lifecycle.Stalled(v1alpha1.ReasonDataLost, "PVC %s %w: %s. Or bring the volume back, or restore into another Instance. %s",
		resources.MemberPVCName(instance.Name, resources.PrimaryPodName(instance)), errDataLost, wayOn, newest)
}

// recreationNotice is how long status says that spec.database came back empty.
const recreationNotice = 7 * 24 * time.Hour

// ensureContent creates spec.database, and says what a user might not expect of the data.
func (c instances) ensureContent(ctx context.Context, rec *instanceReconciliation, w workload) (notes []string, err error) {
	instance, data := rec.Object, w.server.GetData()
	if w.server == nil {
		return nil, lifecycle.ErrStale // The StatefulSet or the PVC has only just been seen.
	}
	c.Drift.Expect(instance, drift.Target{Instance: instance.Name}, w.server)
	switch pvc := w.pvc.Name; w.server.GetSpace() {
	case pb.Space_SPACE_FULL:
		return nil, lifecycle.Stalled(v1alpha1.ReasonVolumeFull, "PVC %s is full, so writes fail or wait; raise spec.storage.size", pvc)
	case pb.Space_SPACE_LOW:
		notes = append(notes, fmt.Sprintf("less than 15%% of PVC %s is free", pvc))
	}
	if source := sourceOf(instance.Spec.Restore); source != "" && source != data.GetRestoredFrom() {
		notes = append(notes, "spec.restore has no effect, because the volume already holds data")
	}
	if differences := data.GetDifferences(); len(differences) > 0 {
		notes = append(notes, fmt.Sprintf("the restore of %s differs from its source: %s", data.GetRestoredFrom(), bounded.Join(differences, "; ")))
	}
	notes = append(notes, recovery.RestoreNotes(instance)...)
	if err := c.ensureDatabase(ctx, rec, w.agent); err != nil {
		return nil, err
	}
	if at := instance.Status.Applied.DatabaseRecreated; at != nil && c.Clock.Since(at.Time) < recreationNotice {
		rec.RequeueAfter(recreationNotice - c.Clock.Since(at.Time))
		notes = append(notes, fmt.Sprintf("the database %s had been dropped, and was created again, empty, at %s", instance.Spec.Database, at.UTC().Format(time.RFC3339)))
	}
	return notes, nil
}

func (c instances) ensureDatabase(ctx context.Context, rec *instanceReconciliation, agent members.Server) error {
	instance, name, applied := rec.Object, rec.Object.Spec.Database, &rec.Object.Status.Applied
	if applied.Database != name {
		applied.Database, applied.DatabaseRecreated = "", nil
	}
	if name == "" {
		return nil
	}
	response, err := members.Read(ctx, agent, pb.AgentServiceClient.EnsureDatabase, &pb.EnsureDatabaseRequest{Database: &pb.Database{Name: name}, DryRun: true})
	if err == nil && len(response.GetChanges()) > 0 {
		if applied.Database == name {
			applied.DatabaseRecreated = c.Now()
		}
		if err = rec.Commit(ctx); err == nil {
			response, err = members.EnsureDatabase(&pb.Database{Name: name}).Apply(ctx, agent, "EnsureDatabase")
		}
		if err == nil && applied.Database == name {
			rec.Repaired("The database %s had been dropped, and is created again", name)
		}
	}
	if err != nil {
		return err
	}
	applied.Database = name
	c.Drift.Expect(instance, drift.Target{Instance: instance.Name, Schema: name}, response.GetDatabase())
	return nil
}
