// Command demo plays the parts of the named domains. Run it through make demo.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/quintet-ops/quintet/test/demo/btp"
	"github.com/quintet-ops/quintet/test/demo/dogu"
	"github.com/quintet-ops/quintet/test/demo/mysql"
	"github.com/quintet-ops/quintet/test/demo/stage"
	"github.com/quintet-ops/quintet/test/demo/teleport"
)

func main() {
	keep := flag.Bool("keep", false, "stay up until interrupted")
	flag.Parse()
	parts := slices.DeleteFunc([]stage.Part{mysql.Part(), teleport.Part(), btp.Part(), dogu.Part()}, func(part stage.Part) bool {
		return !slices.Contains(flag.Args(), strings.TrimSuffix(part.Operator.Name, "-operator"))
	})
	if len(parts) == 0 {
		fmt.Fprintf(os.Stderr, "No operator's domain is among %q.\n", flag.Args())
		os.Exit(2)
	}
	if err := stage.Run(*keep, parts...); err != nil {
		fmt.Fprintf(os.Stderr, "The demo failed:\n%v", err)
		os.Exit(1)
	}
}
