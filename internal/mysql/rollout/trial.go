package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/option"
	"github.com/quintet-ops/quintet/internal/mysql/release"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// try returns nil if the spec's image and options run already, or have started in a pod of their own.
func (c change) try(ctx context.Context) error {
	instance, passed := c.rec.Object, &c.rec.Object.Status.Applied.Trial
	changed := option.Differences(resources.LiveOptions(c.w.Set), c.options)
	digest := resources.TrialDigest(c.images.MySQL, c.options)
	if isNew := len(changed) > 0 || c.images.MySQL != resources.MySQLImage(c.w.Set); !isNew {
		*passed = v1alpha1.Trial{}
	} else if passed.Digest != digest {
		*passed = v1alpha1.Trial{}
		version, err := c.runTrial(ctx, changed)
		if err != nil {
			return err
		}
		*passed = v1alpha1.Trial{Digest: digest, Version: version}
	}
	if err := c.RemoveHelperPod(ctx, c.rec, resources.TrialPodName(instance.Name)); err != nil {
		return err
	}
	data, dataErr := release.Parse(instance.Status.Version)
	if image, err := release.Parse(passed.Version); err == nil && dataErr == nil {
		if err := release.CheckUpgrade(data, image); err != nil {
			return refused("%w", err)
		}
	}
	return nil
}

// runTrial leaves a pod that has failed, so that its log can be read and the trial is not repeated.
func (c change) runTrial(ctx context.Context, changed []string) (version string, err error) {
	for _, name := range option.FixedAtInitialisation {
		if slices.Contains(changed, name) {
			return "", refused("%s is fixed when a volume is initialised; restore a dump into a new Instance that has it", name)
		}
	}
	if err := c.checkVolumes(ctx); err != nil {
		return "", err
	}
	wanted := resources.TrialPod(c.rec.Object, c.images, c.options, changed)
	pod, err := c.HelperPod(ctx, c.rec, wanted, v1alpha1.ReasonChangeRefused)
	if err != nil {
		return "", err
	}
	trial, trying := members.Member{Pod: pod}, lifecycle.Waiting(v1alpha1.ReasonTryingChange, "Pod %s tries the new image and options; the server is not touched", pod.Name)
	if pod.Annotations[resources.TrialAnnotation] != wanted.Annotations[resources.TrialAnnotation] {
		return "", cmp.Or(c.RemoveHelperPod(ctx, c.rec, pod.Name), trying)
	}
	if ended := trial.Container(resources.TrialContainer).State.Terminated; ended != nil && ended.ExitCode == 0 {
		return strings.TrimSpace(ended.Message), nil
	}
	if _, failure := trial.FirstFailure(resources.TrialContainer); failure != "" {
		return "", refused("it fails in pod %s, which you can delete to try again: %s", pod.Name, failure)
	}
	if cause := apply.Unschedulable(pod); cause != "" {
		return "", fmt.Errorf("%w, but it is not scheduled: %s", trying, cause)
	}
	return "", trying
}

func (c change) checkVolumes(ctx context.Context) error {
	missing, err := c.MissingSource(ctx, c.rec.Object)
	if missing == "" {
		return err
	}
	c.rec.RequeueAfter(lifecycle.UnwatchedRetry)
	return refused("%s of spec.volumes does not exist", missing)
}

func refused(format string, args ...any) error {
	return lifecycle.Stalled(v1alpha1.ReasonChangeRefused, "The change is refused, and the server runs on as it was: "+format, args...)
}
