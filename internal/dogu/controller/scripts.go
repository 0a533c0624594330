package controller

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
)

// outputSuffix names the Secret with the output of a dogu's last failed script.
const outputSuffix = "-script-output"

// runScript runs the target's script for a step, if it has one, in a pod of the given version once that runs.
// It need not be ready: a dogu's start may wait for its post-upgrade. Place returns the script's path in the pod.
func (r *reconciliation) runScript(ctx context.Context, target *descriptor.Descriptor, step v2.UpgradeStep, version string, place func(*corev1.Pod, string) (string, error)) error {
	script, record := target.Command(string(step)), *r.dogu.Status.Upgrade
	if script == "" {
		return nil
	}
	if err := r.checkRunsNormally(); err != nil {
		return err
	}
	pod, err := r.runningPod(ctx, r.dogu.Name, version)
	switch {
	case err != nil:
		return err
	case pod == nil:
		return lifecycle.Waiting(v2.ReasonUpgrading, "%s waits for a running pod of version %s%s", step, version, podFailure(r.pods...))
	case record.Started == step && record.Container != "" && record.Container != containerID(pod, r.dogu.Name):
		// Scripts keep files in /tmp. Without them, postgresql's succeeds on an empty database.
		return lifecycle.Stalled(v2.ReasonUpgradeInterrupted, "%s from %s to %s did not finish, and its container has been replaced with the files that it kept there; "+
			"check the data, and to run it again, %s; %s", step, record.From, record.To, askFor(v2.ActionRetryUpgrade), r.wayBack())
	}
	if script, err = place(pod, script); err != nil {
		return err
	}
	if err := r.objects.GoLive(ctx); err != nil {
		return err
	}
	r.dogu.Status.Upgrade.Started, r.dogu.Status.Upgrade.Container = step, containerID(pod, r.dogu.Name)
	// A script may run for long; status should say so meanwhile.
	r.updateHealth()
	if err := r.Commit(ctx); err != nil {
		return err
	}
	_, err = r.runKeepingOutput(ctx, pod, r.dogu.Name, podexec.Command{
		Purpose: string(step), Changes: true, Stdout: io.Discard, Timeout: r.settings.scriptTimeout, Args: []string{script, record.From, record.To},
	})
	if err != nil {
		return lifecycle.Transient(v2.ReasonUpgradeScriptFailed, "%s from %s to %s: %w; it is retried in the same container; %s", step, record.From, record.To, err, r.wayBack())
	}
	return nil
}

func (r *reconciliation) wayBack() string {
	if r.dogu.Status.CheckpointVersion != "" {
		return "setting spec.version back restores the checkpoint"
	}
	return "there is no checkpoint to go back to"
}

// containerID changes when the pod is replaced or the container restarts.
func containerID(pod *corev1.Pod, container string) string {
	return fmt.Sprint(pod.UID, "/", apply.ContainerStatus(pod, container).RestartCount)
}

// runKeepingOutput runs a command, and if that fails, puts the end of its output into a Secret that the error names.
func (r *reconciliation) runKeepingOutput(ctx context.Context, pod *corev1.Pod, container string, command podexec.Command) ([]byte, error) {
	command.Tail = &podexec.Tail{}
	stdout, err := r.exec.Run(ctx, pod, container, command)
	if !errors.As(err, new(*podexec.ExitError)) && !errors.Is(err, context.DeadlineExceeded) {
		return stdout, err
	}
	output := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.dogu.Namespace, Name: r.dogu.Name + outputSuffix, Labels: resources.Labels(r.dogu.Name)},
		Data:       map[string][]byte{"stdout": command.Tail.Stdout.Bytes(), "stderr": command.Tail.Stderr.Bytes()},
	}
	if _, writeErr := r.children.Apply(ctx, r.dogu, output, r.adoptByLabel()); writeErr != nil {
		return nil, fmt.Errorf("%w; its output could not be kept: %s", err, writeErr.Error())
	}
	return nil, fmt.Errorf("%w; Secret %s holds the end of its output", err, output.Name)
}

// copyScript brings a script from the target's image into the pod, and returns its path there.
func (r *reconciliation) copyScript(ctx context.Context, target *descriptor.Descriptor, script string, pod *corev1.Pod) (string, error) {
	archive, err := r.execInImage(ctx, target, podexec.Command{Purpose: "read-script", Args: []string{"/bin/tar", "-chf", "-", script}})
	name := path.Join("pre-upgrade", path.Base(script))
	if err == nil {
		archive, err = repack(archive, name)
	}
	if err == nil {
		_, err = r.exec.Run(ctx, pod, r.dogu.Name, podexec.Command{Purpose: "copy-script", Args: []string{"/bin/tar", "-xf", "-", "-C", "/tmp"}, Stdin: bytes.NewReader(archive)})
	}
	if err != nil && !lifecycle.HasReason(err) && !lifecycle.IsInterrupted(err) {
		err = lifecycle.Transient(v2.ReasonUpgradeScriptFailed, "copy %s from image %s to /tmp of pod %s: %w", script, target.ImageReference(), pod.Name, err)
	}
	return path.Join("/tmp", name), err
}

// repack returns an archive that holds the first file of another, executable and under a new name.
func repack(archive []byte, name string) ([]byte, error) {
	reader := tar.NewReader(bytes.NewReader(archive))
	header, err := reader.Next()
	if err != nil || header.Typeflag != tar.TypeReg || header.Size > podexec.MaxOutputBytes {
		return nil, errors.New("it is not a regular file")
	}
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: header.Size, ModTime: header.ModTime}); err != nil {
		return nil, err
	}
	_, err = io.Copy(writer, reader)
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
