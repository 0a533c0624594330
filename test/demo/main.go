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
	"github.com/quintet-ops/quintet/test/demo/opni"
	"github.com/quintet-ops/quintet/test/demo/stage"
	"github.com/quintet-ops/quintet/test/demo/teleport"
)

var parts = []stage.Part{mysql.Part(), teleport.Part(), btp.Part(), dogu.Part(), opni.Part()}

func partsOf(domains []string) []stage.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part stage.Part) bool {
		return !slices.Contains(domains, strings.TrimSuffix(part.Operator.Name, "-operator"))
	})
}

func main() {
	keep := flag.Bool("keep", false, "stay up until interrupted")
	flag.Parse()
	played := partsOf(flag.Args())
	if len(played) == 0 {
		fmt.Fprintf(os.Stderr, "No operator's domain is among %q.\n", flag.Args())
		os.Exit(2)
	}
	if err := stage.Run(*keep, played...); err != nil {
		fmt.Fprintf(os.Stderr, "The demo failed:\n%v", err)
		os.Exit(1)
	}
}
