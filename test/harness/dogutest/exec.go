package dogutest

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/utils/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/manifests"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	"github.com/quintet-ops/quintet/pkg/podspec"
)

// Script plays a program of an image.
type Script func(args []string) (stdout string, status int)

// SetScript replaces what the programs with this path's base name do. Nil restores it.
func (n *Node) SetScript(program string, script Script) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.scripts[path.Base(program)] = script
}

// Runs returns the images' programs that were run, each as "<dogu> <version>: <command line>".
func (n *Node) Runs() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.runs)
}

// Accounts returns the accounts that exist, each as "<producer>/<consumer>".
func (n *Node) Accounts() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.accounts))
}

// Password is what CreateAccount prints for a consumer.
func Password(consumer string) string { return "s3cret:" + consumer }

func (n *Node) serveExec(w http.ResponseWriter, request *http.Request) {
	options, err := remotecommand.NewOptions(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, request, executor{n}, request.PathValue("pod"), "", request.PathValue("container"), request.URL.Query()["command"],
		options, time.Minute, time.Minute, remotecommand.SupportedStreamingProtocols)
}

type executor struct{ *Node }

func (e executor) ExecInContainer(ctx context.Context, name, _, container string, command []string, in io.Reader, out, errOut io.WriteCloser, _ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration) error {
	var pod corev1.Pod
	if err := e.Client.Get(ctx, client.ObjectKey{Namespace: e.Namespace, Name: name}, &pod); err != nil {
		return err
	}
	if container == resources.HelperContainer {
		return e.runOnVolumes(ctx, &pod, command, in, out)
	}
	if handled, err := e.playPostgreSQL(command, in, out); handled {
		return err
	}
	d, _ := e.Registries.find(podspec.Container(&pod.Spec, container).Image)
	switch line := strings.Join(command, " "); {
	case line == "/bin/sh -c "+manifests.ListScript:
		for _, file := range slices.Sorted(maps.Keys(d.Files)) {
			if path.Dir(file) == "/k8s" {
				fmt.Fprintf(out, "%s\x00%s\x00", file, d.Files[file])
			}
		}
		return nil
	case strings.HasPrefix(line, "/bin/tar -chf - "):
		content, exists := d.Files[command[3]]
		if !exists {
			return exit(2)
		}
		archive := tar.NewWriter(out)
		return errors.Join(writeFile(archive, command[3], content), archive.Close())
	case line == "/bin/tar -xf - -C /tmp":
		header, err := tar.NewReader(in).Next()
		if err == nil {
			e.mu.Lock()
			e.copied[string(pod.UID)] = "/tmp/" + header.Name
			e.mu.Unlock()
			_, err = io.Copy(io.Discard, in)
		}
		return err
	}
	stdout, status := e.scriptFor(&pod, d, command)(command[1:])
	fmt.Fprint(out, stdout)
	if status != 0 && errOut != nil {
		fmt.Fprintln(errOut, "exit", status)
	}
	return exit(status)
}

func exit(status int) error {
	if status == 0 {
		return nil
	}
	return exec.CodeExitError{Err: errors.New("failed"), Code: status}
}

func (n *Node) scriptFor(pod *corev1.Pod, d Dogu, command []string) Script {
	n.mu.Lock()
	defer n.mu.Unlock()
	dogu, program, consumer := path.Base(d.Name), command[0], command[len(command)-1]
	result := func(stdout string, status int) Script { return func([]string) (string, int) { return stdout, status } }
	if _, exists := d.Files[program]; !exists && n.copied[string(pod.UID)] != program {
		return result("", 127)
	}
	n.runs = append(n.runs, fmt.Sprintf("%s %s: %s", dogu, d.Version, strings.Join(command, " ")))
	switch account := dogu + "/" + consumer; {
	case n.scripts[path.Base(program)] != nil:
		return n.scripts[path.Base(program)]
	case program == CreateAccount && dogu == "postgresql":
		n.accounts[account], n.databases[consumer+"_1"] = true, ""
		return result(fmt.Sprintf("database: %s_1\npassword: %s\n", consumer, Password(consumer)), 0)
	case program == CreateAccount:
		n.accounts[account] = true
		return result(fmt.Sprintf("username: %s\npassword: %s\n", consumer, Password(consumer)), 0)
	case program == RemoveAccount && !n.accounts[account]:
		return result("", 1)
	case program == RemoveAccount:
		delete(n.accounts, account)
	}
	return result("", 0)
}
