// Command mysql-agent prepares, starts and manages the MySQL server of its pod.
package main

import (
	"os"
	"runtime"

	"github.com/quintet-ops/quintet/internal/mysql/agent"
)

// mysqld must replace the first thread. Only that one has the signal by which a parent takes its children along.
func init() { runtime.LockOSThread() }

func main() { os.Exit(agent.Main(os.Args[1:])) }
