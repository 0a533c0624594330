package controller

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/dataobject"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

func (r *reconciliation) finalize(ctx context.Context) error {
	r.keepDeletionPolicy()
	if err := r.objects.GoLive(ctx); err != nil {
		return err
	}
	if err := r.protectData(ctx); err != nil {
		return err
	}
	if err := r.observe(ctx); err != nil {
		return err
	}
	r.updateHealth()
	if err := r.awaitDependants(ctx); err != nil {
		return err
	}
	// Stopped first, the dogu holds no connection to the database that is dropped next.
	if err := r.deleteDeployment(ctx); err != nil {
		return err
	}
	if err := r.removeIdlePods(ctx); err != nil {
		return err
	}
	fate, err := r.fateOfData(ctx)
	if err == nil && fate == dataobject.Delete {
		err = r.removeAccounts(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.publishState(ctx, nil); err != nil {
		return err
	}
	return r.releaseData(ctx, fate)
}

// fateOfData also retains what an earlier installation has retained and this one never came to use.
func (r *reconciliation) fateOfData(ctx context.Context) (dataobject.Fate, error) {
	for _, obj := range []client.Object{pvcNamed(r.dogu.Name), secretNamed(resources.ConfigName(r.dogu.Name))} {
		if _, err := r.objects.Read(ctx, obj); err != nil || dataobject.IsRetained(obj) {
			return dataobject.Retain, err
		}
	}
	if r.dogu.Status.DeletionPolicy == v2.DeletionPolicyRetain {
		return dataobject.Retain, nil
	}
	return dataobject.Delete, nil
}

func (r *reconciliation) releaseData(ctx context.Context, fate dataobject.Fate) error {
	if err := r.objects.Release(ctx, r.dogu, fate, r.dataObjects()...); err != nil {
		return err
	}
	if fate == dataobject.Delete {
		if err := r.deleteSavedStates(ctx); err != nil {
			return err
		}
	}
	return r.registry.Unregister(ctx, r.dogu, fate)
}

// awaitDependants lets consumers go first. One that can do without this dogu counts only while it is terminating too.
func (r *reconciliation) awaitDependants(ctx context.Context) error {
	if r.registration.Current == "" && r.deployment == nil || slices.Contains(r.settings.skipped(), r.dogu.Name) {
		return nil
	}
	peers, err := r.registeredPeers(ctx)
	if err != nil {
		return err
	}
	self, err := r.describePeer(ctx, r.dogu)
	var names []string
	for _, other := range peers {
		terminating := other.dogu.DeletionTimestamp != nil
		optional := other.Descriptor != nil && other.Descriptor.IsOptional(r.dogu.Name)
		// In a cycle, the first by name goes first.
		yields := terminating && r.dogu.Name < other.dogu.Name && reaches(self, other.dogu.Name, peers)
		if other.uses(r.dogu.Name) && (terminating || !optional) && !yields {
			names = append(names, other.dogu.Name)
		}
	}
	if len(names) > 0 {
		return lifecycle.Waiting(v2.ReasonHasDependants, "deletion waits until these dependants are deleted: %s", strings.Join(names, ", "))
	}
	return err
}

func reaches(from peer, name string, peers []peer) bool {
	queue, rest := []peer{from}, slices.Clone(peers)
	for i := 0; i < len(queue); i++ {
		if queue[i].uses(name) {
			return true
		}
		rest = slices.DeleteFunc(rest, func(next peer) bool {
			used := queue[i].uses(next.dogu.Name)
			if used {
				queue = append(queue, next)
			}
			return used
		})
	}
	return false
}

func (r *reconciliation) deleteDeployment(ctx context.Context) error {
	if r.deployment != nil {
		if ownerOf(r.deployment) != r.dogu.Name && !isAdopted(r.deployment) {
			return nil
		}
		if err := r.deleteChild(ctx, r.deployment); err != nil {
			return err
		}
	}
	pods, err := r.livePods(ctx, resources.Selector(r.dogu.Name))
	if len(pods) > 0 {
		return lifecycle.Waiting(v2.ReasonDeleting, "deletion waits for pod %s to stop", pods[0].Name)
	}
	return err
}
