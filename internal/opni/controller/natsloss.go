package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/internal/opni/natsadmin"
	"github.com/quintet-ops/quintet/internal/opni/resources"
	"github.com/quintet-ops/quintet/pkg/bounded"
)

// restart describes how a change takes the servers down.
type restart struct {
	// together tells that no replica can be refilled from another.
	together bool
	// keepsClaims tells that the next servers use the files on the PVCs.
	keepsClaims bool
}

func survives(stream natsadmin.Stream, pod *corev1.Pod, keepsClaims bool) bool {
	return keepsClaims && !stream.InMemory() && resources.HasClaim(pod, resources.NATSVolume)
}

func (p *natsReconciliation) guardAll(ctx context.Context, how restart) error {
	servers, err := p.servers(ctx)
	if err != nil {
		return err
	}
	return p.guard(servers, how)
}

// guard holds a restart of the servers that would discard the only copy of a stream, or might.
func (p *natsReconciliation) guard(servers []*server, how restart) error {
	if p.acceptsLoss(p.lossToken) {
		return nil
	}
	var lost []string
	for _, s := range servers {
		stores := slices.ContainsFunc(s.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == resources.NATSVolume })
		if !stores || !hasStarted(s.pod, resources.NATSContainer) || s.pod.DeletionTimestamp != nil {
			continue
		}
		report, err := s.ask()
		if err != nil {
			if how.keepsClaims && resources.HasClaim(s.pod, resources.NATSVolume) {
				continue
			}
			return p.holdForLoss(p.lossToken, "this change would discard what pod %s stores, and it cannot be asked on port 8222 what that is: %v", s.pod.Name, err)
		}
		for _, stream := range report.Streams {
			// A cluster makes an empty stream again by itself.
			onlyCopy := how.together || report.Cluster == nil || stream.Config.Replicas <= 1 && stream.State.Messages > 0
			if onlyCopy && !survives(stream, s.pod, how.keepsClaims) {
				lost = append(lost, stream.Name)
			}
		}
	}
	if len(lost) == 0 {
		return nil
	}
	slices.Sort(lost)
	remedy := "back them up or give them more replicas"
	if how.together || p.nats.Members() == 1 {
		remedy = "back them up"
	}
	return p.holdForLoss(p.lossToken, "this change would discard the only copy of the streams %s; undo it, or %s", bounded.Join(slices.Compact(lost), ", "), remedy)
}
