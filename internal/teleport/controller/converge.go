package controller

import (
	"context"
	"slices"
	"time"

	"github.com/quintet-ops/quintet/internal/teleport/resources"
	teleportv1 "github.com/quintet-ops/quintet/pkg/apis/teleport/v1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

func (j *job) converge(ctx context.Context) (none lifecycle.Outcome, err error) {
	if err := j.readAnnotations(); err != nil {
		return none, err
	}
	declared, err := j.load(ctx)
	if err != nil {
		return none, err
	}
	j.upgradeFingerprints(declared)
	documents, expired := j.splitExpired(declared)
	targets, err := j.apply(ctx, declared, documents)
	if err != nil {
		return none, j.pruneDespite(ctx, documents, err)
	}
	if err := j.prune(ctx, j.undeclared(documents)); err != nil {
		return none, err
	}
	if len(expired) > 0 {
		return none, lifecycle.Stalled(teleportv1.ReasonExpired, "%s expired at %s; change its metadata.expires, or remove it",
			expired[0], expired[0].Expires.UTC().Format(time.RFC3339))
	}
	for _, t := range targets {
		if t.problem != nil {
			return none, t.problem
		}
	}
	return ready(targets), nil
}

// apply writes the documents that have not expired, and returns nil once Teleport shows them.
func (j *job) apply(ctx context.Context, declared, documents []resources.Document) ([]*target, error) {
	if err := j.checkKinds(declared); err != nil {
		return nil, err
	}
	if err := j.checkVersions(ctx); err != nil {
		return nil, err
	}
	if err := j.recoverInventory(ctx); err != nil {
		return nil, err
	}
	if j.hasNoInventory() {
		if err := j.inherit(ctx, declared); err != nil {
			return nil, err
		}
	}
	targets, err := j.survey(ctx, documents)
	if j.callsForFreshRead(targets, err) {
		j.refresh()
		targets, err = j.survey(ctx, documents)
	}
	if err != nil {
		return nil, err
	}
	return targets, j.register(ctx, targets)
}

// splitExpired sets aside what Teleport would accept and drop at once.
func (j *job) splitExpired(declared []resources.Document) (lasting, expired []resources.Document) {
	now := j.env.Clock.Now()
	for _, document := range declared {
		switch {
		case document.Expires.IsZero():
			lasting = append(lasting, document)
		case document.Expires.After(now):
			lasting = append(lasting, document)
			j.rec.RequeueAfter(document.Expires.Sub(now))
		default:
			expired = append(expired, document)
		}
	}
	return lasting, expired
}

// callsForFreshRead is false where this resync period's listing confirms what the status says already.
func (j *job) callsForFreshRead(targets []*target, err error) bool {
	if err != nil {
		reason := lifecycle.OutcomeOf(err).Reason
		return (reason == teleportv1.ReasonConflict || reason == teleportv1.ReasonStaticConfiguration) && err.Error() != lifecycle.ReadyCondition(j.object).Message
	}
	return slices.ContainsFunc(targets, func(t *target) bool {
		return t.verdict == hidden || t.verdict == outdated || t.verdict == spent && lifecycle.ReadyCondition(j.object).Reason != teleportv1.ReasonTokenSpent
	})
}

// register returns nil once Teleport shows every target as declared.
func (j *job) register(ctx context.Context, targets []*target) error {
	var due []*target
	for _, t := range targets {
		if t.verdict == outdated {
			due = append(due, t)
		}
	}
	if len(due) > 0 {
		if err := j.write(ctx, due); err != nil {
			return err
		}
	}
	for _, t := range targets {
		if t.verdict == hidden {
			return j.await(t, t.id.Kind, t.last.change)
		}
	}
	for _, t := range targets {
		if t.verdict == refused {
			return t.problem
		}
	}
	return nil
}

func ready(targets []*target) lifecycle.Outcome {
	if len(targets) == 1 {
		return lifecycle.Ready(teleportv1.ReasonRegistered, "Teleport has %s", targets[0])
	}
	return lifecycle.Ready(teleportv1.ReasonRegistered, "Teleport has all %d resources", len(targets))
}
