package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/quintet-ops/quintet/internal/opni/natsadmin"
	"github.com/quintet-ops/quintet/internal/opni/resources"
	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/bounded"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

const (
	// mostMoves bounds the streams that are copied at once.
	mostMoves = 8
	// tagDelay is how long a server with the leaving tag may still get a stream. It announces the tag within a second,
	// and passes /healthz only if it has applied what the leader had assigned two seconds ago. The rest is a margin.
	tagDelay = 5 * time.Second
)

// scaleDown takes one step to remove the last member: it is closed to new streams, its streams move, it leaves
// JetStream, and then its pod goes. JetStream would replace a stream that is left on it with an empty one.
// It always returns an error that says how far it is. Unless that step is under way, pods may be replaced meanwhile.
func (p *natsReconciliation) scaleDown(ctx context.Context, set *appsv1.StatefulSet, servers []*server) (underWay bool, err error) {
	name := p.nats.PodName(p.nats.Members() - 1)
	unused, err := p.isUnused(ctx, set, servers)
	if err != nil {
		return true, err
	}
	if unused {
		return true, p.setMembers(ctx, p.nats.Replicas())
	}
	leaving := serverNamed(servers, name)
	// This is asked first, so that the servers' reports are at least that much younger than the tag.
	closed := p.closedFor(ctx, leaving)
	leader, group := leaderOf(servers)
	if leader == nil {
		if p.acceptsLoss(p.lossToken) {
			return true, p.setMembers(ctx, p.nats.Replicas())
		}
		return false, p.waitOrAccept(name, "no server that can be asked on port 8222 is the JetStream leader")
	}
	peers := append(slices.Clone(group.Others), natsadmin.Peer{Name: group.Leader})
	member := slices.IndexFunc(peers, func(peer natsadmin.Peer) bool { return peer.Name == name })
	report := reportOf(leaving)
	// A server that is no member yet may become one before its pod has stopped.
	if member < 0 && closed < tagDelay && report != nil && !report.Disabled && !p.acceptsLoss(p.lossToken) {
		return false, p.awaitTag(name)
	}
	// The leader has no name for a member that has been down since it started.
	if member < 0 && (group.Size < int(p.nats.Members()) || p.acceptsLoss(p.lossToken)) {
		return true, p.setMembers(ctx, p.nats.Members()-1)
	}
	if err := p.checkStreamsFit(servers); err != nil {
		return false, err
	}
	if problem := p.problemBeside(servers, name, (*server).problem); problem != "" {
		return false, p.poll(corev1beta1.ReasonScalingDown, "pod %s is removed once all others are healthy; %s", name, problem)
	}
	if member < 0 {
		return false, p.waitOrAccept(name, "it is down")
	}
	// The tag travels on the route of the heartbeats, so a leader that has heard from the server since knows it.
	if closed-peers[member].Silence < tagDelay && report != nil && report.Problem == "" {
		return false, p.awaitTag(name)
	}
	return p.evacuate(ctx, peers[member], leader, leaving)
}

// closedFor returns how long the server has had the leaving tag at least.
func (p *natsReconciliation) closedFor(ctx context.Context, s *server) time.Duration {
	if s == nil || !isRunning(s.pod) {
		return 0
	}
	loaded, err := p.admin.Config(ctx, s.pod.Status.PodIP)
	if err != nil || !slices.Contains(loaded.Tags, resources.LeavingTag) {
		return 0
	}
	return loaded.Age
}

// reportOf returns nil for a server that does not exist or does not answer.
func reportOf(s *server) *natsadmin.Report {
	if s == nil {
		return nil
	}
	report, _ := s.ask() // The callers treat every failure alike.
	return report
}

// evacuate moves the streams off a member, and removes it once it has none.
func (p *natsReconciliation) evacuate(ctx context.Context, peer natsadmin.Peer, leader, leaving *server) (underWay bool, err error) {
	report := reportOf(leaving)
	if (report == nil || report.Problem != "") && !p.acceptsLoss(p.lossToken) {
		return false, p.waitOrAccept(peer.Name, "it is not healthy")
	}
	if err := p.report.Confirm(ctx); err != nil {
		return true, err
	}
	login := natsadmin.Login{IP: leader.pod.Status.PodIP, Seed: p.next.SystemSeed, Host: p.nats.Host(leader.pod.Name)}
	if tls := p.next.TLS; tls != nil && len(tls.Server.Cert) > 0 {
		login.CA = tls.CA
	}
	if report != nil && len(report.Streams) > 0 {
		return true, p.moveStreams(ctx, login, leaving.pod, report.Streams)
	}
	if err := p.admin.RemovePeer(ctx, login, peer); err != nil {
		return true, p.poll(corev1beta1.ReasonScalingDown, "pod %s has not left JetStream yet: %v", peer.Name, err)
	}
	p.report.Event(corev1beta1.ReasonScalingDown, "Removed the server %s from JetStream", peer.Name)
	return true, p.setMembers(ctx, p.nats.Members()-1)
}

// moveStreams starts the next moves, and returns an error that says what the pod still has.
func (p *natsReconciliation) moveStreams(ctx context.Context, login natsadmin.Login, pod *corev1.Pod, streams []natsadmin.Stream) error {
	var names, remarks []string
	for i, stream := range streams {
		names = append(names, stream.Name)
		if i < mostMoves && !stream.Moving() {
			if err := p.admin.MoveStream(ctx, login, stream, pod.Name); err != nil {
				remarks = append(remarks, fmt.Sprintf("%s does not move: %v", stream.Name, err))
			}
		}
	}
	// JetStream moves only the consumers that a stream had when its move began, but waits for all. Cancelling the
	// move would free them, at the risk of messages that only the new replica has.
	if consumers, err := p.admin.Consumers(ctx, pod.Status.PodIP); err == nil && len(consumers) > 0 {
		remarks = append(remarks, "it still has the consumers "+bounded.Join(consumers, ", ")+"; if one was created during the move and stays, delete it")
	}
	return p.poll(corev1beta1.ReasonScalingDown, "%s", joinText("pod "+pod.Name+" is handing over the streams "+bounded.Join(names, ", "), joinText(remarks...)))
}

func (p *natsReconciliation) awaitTag(pod string) error {
	return p.poll(corev1beta1.ReasonScalingDown, "pod %s hands over its streams once it has loaded the configuration that keeps new ones off it", pod)
}

func (p *natsReconciliation) waitOrAccept(pod, cause string) error {
	return p.poll(corev1beta1.ReasonScalingDown, "pod %s must hand over its streams, but %s; to remove it with them, set the annotation %s=%s",
		pod, cause, corev1beta1.AcceptDataLossAnnotation, p.lossToken)
}

func (p *natsReconciliation) setMembers(ctx context.Context, members int32) error {
	p.nats.Status.Members = members
	if err := p.report.Persist(ctx); err != nil {
		return err
	}
	return p.poll(corev1beta1.ReasonScalingDown, "scaling down to %d servers", members)
}

// isUnused tells whether no server has stored anything: none has started, and no PVC is bound.
func (p *natsReconciliation) isUnused(ctx context.Context, set *appsv1.StatefulSet, servers []*server) (bool, error) {
	if slices.ContainsFunc(servers, func(s *server) bool { return hasStarted(s.pod, resources.NATSContainer) }) {
		return false, nil
	}
	for i := int32(0); i < p.nats.Members() && len(set.Spec.VolumeClaimTemplates) > 0; i++ {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: p.named(resources.NATSVolume + "-" + p.nats.PodName(i))}
		if _, err := p.find(ctx, p.env.Live, claim); err != nil || claim.Spec.VolumeName != "" || claim.Status.Phase == corev1.ClaimBound {
			return false, err
		}
	}
	return true, nil
}

func leaderOf(servers []*server) (*server, *natsadmin.Group) {
	for _, s := range servers {
		if report, err := s.ask(); err == nil && report.Cluster != nil && report.Cluster.Leader == s.pod.Name {
			return s, report.Cluster
		}
	}
	return nil, nil
}

// checkStreamsFit refuses fewer servers than a stream has replicas.
func (p *natsReconciliation) checkStreamsFit(servers []*server) error {
	wide := sets.New[string]()
	for _, s := range servers {
		report, err := s.ask()
		for i := 0; err == nil && i < len(report.Streams); i++ {
			if stream := report.Streams[i]; stream.Config.Replicas > p.nats.Replicas() {
				wide.Insert(stream.Name)
			}
		}
	}
	if wide.Len() == 0 {
		return nil
	}
	p.report.RequeueAfter(problemPoll)
	return lifecycle.Stalled(corev1beta1.ReasonScaleDownRefused,
		"the streams %s have more than %d replicas; lower theirs first, or restore spec.replicas", bounded.Join(sets.List(wide), ", "), p.nats.Replicas())
}
