package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/backupname"
	"github.com/quintet-ops/quintet/internal/mysql/loop"
	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/release"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// prepareUpgrade returns nil once nothing is known to break in the next series, and a schedule has had a Backup made.
func (c change) prepareUpgrade(ctx context.Context, next release.Version) error {
	switch {
	case c.w.Server == nil && len(c.w.Restarts) > 0 && c.isDown():
		return nil
	case c.w.Server == nil && c.isDown():
		return lifecycle.Stalled(v1alpha1.ReasonUpgradeBlocked, "The server is down, so it can be neither checked nor backed up for the upgrade to %s; a restart Operation upgrades it without", next)
	case c.w.Server == nil:
		return cmp.Or(c.w.ServerErr, lifecycle.Waiting(v1alpha1.ReasonTryingChange, "The upgrade to %s waits for the server, to check it", next))
	}
	obstacles, err := c.upgradeObstacles(ctx, next)
	if err != nil {
		return err
	}
	if len(obstacles) > 0 {
		c.rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return lifecycle.Stalled(v1alpha1.ReasonUpgradeBlocked, "The upgrade to %s has not begun: %s", next, strings.Join(obstacles, "; "))
	}
	if c.rec.Object.Spec.BackupSchedule.Store == "" {
		return nil
	}
	return c.awaitUpgradeBackup(ctx)
}

// upgradeObstacles leaves out the accounts of Users, which get a new plugin as soon as the server is back.
func (c change) upgradeObstacles(ctx context.Context, next release.Version) ([]string, error) {
	instance := c.rec.Object
	found, err := members.Read(ctx, c.w.Agent, pb.AgentServiceClient.CheckUpgrade, &pb.CheckUpgradeRequest{Version: next.String(), Options: resources.Unescaped(c.options)})
	if err != nil {
		return nil, err
	}
	var users v1alpha1.UserList
	if err := c.Client.List(ctx, &users, client.InNamespace(instance.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list the Users: %w", err)
	}
	var others []string
	for _, account := range found.GetLockedOut() {
		if !slices.ContainsFunc(users.Items, func(user v1alpha1.User) bool {
			held := user.Status.Applied
			if held.InstanceNamespace != "" || user.Spec.AuthenticationPlugin == "mysql_native_password" {
				return false
			}
			return held.Instance == instance.Name && held.Username == account.GetUser() && held.Host == account.GetHost()
		}) {
			others = append(others, fmt.Sprintf("'%s'@'%s'", account.GetUser(), account.GetHost()))
		}
	}
	if len(others) == 0 {
		return found.GetObstacles(), nil
	}
	return append(found.GetObstacles(), fmt.Sprintf("%s could no longer log in with mysql_native_password; give each a User or caching_sha2_password, "+
		"lock it, or for 8.4 set mysql_native_password: true in spec.config", strings.Join(others, ", "))), nil
}

// awaitUpgradeBackup makes a Backup that no schedule prunes.
func (c change) awaitUpgradeBackup(ctx context.Context) error {
	instance, name := c.rec.Object, &c.rec.Object.Status.Applied.Trial.Backup
	*name = cmp.Or(*name, instance.Name+"-upgrade-"+c.Clock.Now().UTC().Format(backupname.TimeLayout))
	backup, err := loop.Find[v1alpha1.Backup](ctx, c.Live, instance.Namespace, *name, v1alpha1.ReasonUpgradeBlocked)
	switch {
	case err != nil:
		return err
	case backup == nil:
		if err := c.rec.Commit(ctx); err != nil {
			return err
		}
		if err := c.Client.Create(ctx, resources.Backup(instance, *name)); err != nil {
			return lifecycle.Transient(v1alpha1.ReasonUpgradeBlocked, "Cannot create Backup %s: %w", *name, err)
		}
	case backup.Status.Result == v1alpha1.BackupSucceeded && !backup.Spec.Verify || backup.IsGood() && backup.IsVerified():
		return nil
	case backup.Status.Result != "" && !backup.IsGood():
		return lifecycle.Stalled(v1alpha1.ReasonUpgradeBlocked, "The upgrade has not begun, because Backup %s has not succeeded; mend what it reports, and delete it to try again", *name)
	}
	return lifecycle.Waiting(v1alpha1.ReasonTryingChange, "The upgrade waits for Backup %s", *name)
}
