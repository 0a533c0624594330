// Command teleport-operator registers Teleport resources from Kubernetes objects.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/pkg/teleport/controller"
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == "copy-to" {
		if err := copyTo(os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, "teleport-operator copy-to:", err)
			os.Exit(1)
		}
		return
	}
	operator.Main(controller.Definition())
}

// copyTo lets an init container hand this binary to the Teleport image. Neither image has a cp.
func copyTo(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer source.Close()
	// A rename never leaves half a binary, and replaces one that is running.
	target, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	return os.Rename(target.Name(), path)
}
