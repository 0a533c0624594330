// Package launcher starts mysqld, and supervises that of a replica.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/quintet-ops/quintet/internal/mysql/agent/boot"
	"github.com/quintet-ops/quintet/internal/mysql/agent/member"
	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/option"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	// killSocket is where the launcher takes each connection as the request to kill mysqld.
	killSocket = "kill.sock"
	// handoverTimeout is how long a primary that is told to stop waits for a switchover.
	handoverTimeout = time.Minute
	handoverPoll    = 200 * time.Millisecond
	// sessionsTimeout is how long a replica that is told to stop waits for the agent's statements to end.
	sessionsTimeout = 30 * time.Second
)

// Launch replaces this process with a single server's mysqld. It stays the parent of a member's, to kill and restart it.
func Launch(ctx context.Context, pod boot.Pod, options option.List) error {
	if pod.Member {
		return supervise(ctx, pod, options)
	}
	if file, err := member.ReadFile(pod); err != nil {
		return err
	} else if file != nil {
		return errors.New(layout.MemberVolume + ", and the others may have newer data; set spec.replicas to 3, and to 1 once that is Ready")
	}
	command, err := pod.ServerCommand(ctx, options)
	if err != nil {
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
}

func supervise(ctx context.Context, pod boot.Pod, options option.List) error {
	socket := filepath.Join(pod.State, killSocket)
	if err := os.RemoveAll(socket); err != nil {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	kills := make(chan net.Conn)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			kills <- conn
		}
	}()
	ctx, stop := OutlastSignal(ctx, pod)
	defer stop()
	for again := true; again && ctx.Err() == nil; {
		if again, err = runServer(ctx, pod, options, kills); err != nil {
			return err
		}
	}
	return nil
}

// runServer leaves a crash to the kubelet, which reports it and backs off. A kill and a clone want a new run at once.
func runServer(ctx context.Context, pod boot.Pod, options option.List, kills <-chan net.Conn) (again bool, err error) {
	server, err := startServer(ctx, pod, options)
	if err != nil {
		return false, err
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Wait() }()
	// An error of a signal only says that the process has ended.
	select {
	case request := <-kills:
		_ = server.Process.Kill()
		<-ended
		return true, request.Close()
	case <-ctx.Done():
		if prepareShutdown(pod) == nil {
			_ = server.Process.Signal(syscall.SIGTERM)
		} else {
			_ = server.Process.Kill()
		}
		err = <-ended
	case err = <-ended:
	}
	if err != nil {
		return false, fmt.Errorf("mysqld has ended: %w", err)
	}
	return true, member.UpdateFile(pod, func(file *pb.MemberFile) error {
		file.Unsynced = false
		return member.SyncRelayLog(pod)
	})
}

func startServer(ctx context.Context, pod boot.Pod, options option.List) (*exec.Cmd, error) {
	command, err := pod.ServerCommand(ctx, options)
	if err != nil {
		return nil, err
	}
	err = member.UpdateFile(pod, func(file *pb.MemberFile) error {
		if file.GetUnsynced() && file.GetBootId() != member.BootID() {
			file.Voter = false
		}
		file.BootId = member.BootID()
		return nil
	})
	if err := errors.Join(err, member.BeginRun(pod)); err != nil {
		return nil, err
	}
	server := exec.Command(command[0], command[1:]...)
	server.Stdout, server.Stderr, server.SysProcAttr = os.Stdout, os.Stderr, childAttributes()
	return server, server.Start()
}

// KillServer returns once the launcher has seen mysqld end.
func KillServer(pod boot.Pod) error {
	conn, err := net.Dial("unix", filepath.Join(pod.State, killSocket))
	if err == nil {
		defer conn.Close()
		if err = conn.SetDeadline(time.Now().Add(member.CloseTimeout)); err == nil {
			_, err = io.Copy(io.Discard, conn)
		}
	}
	if err != nil {
		return fmt.Errorf("kill mysqld: %w", err)
	}
	return nil
}

// prepareShutdown fails if a shutdown would report success for commits that still wait for a replica. It also ends the
// agent's sessions, since MySQL can deadlock if it is told to stop during START REPLICA.
func prepareShutdown(pod boot.Pod) error {
	file, err := member.ReadFile(pod)
	if err != nil {
		return err
	}
	if err := member.EndRun(pod); file.GetPromotedRun() == member.CurrentRun(pod) {
		if err != nil {
			return err // The agent could open the server again.
		}
		return withSession(pod, member.CloseTimeout, func(ctx context.Context, s member.Session) error { return s.RefuseClients(ctx, 0) })
	}
	// No commit waits here, so the server may shut down whatever has failed.
	_ = withSession(pod, sessionsTimeout, func(ctx context.Context, s member.Session) error { return s.AwaitEnd(ctx, member.AgentSessions, 0) })
	return nil
}

func withSession(pod boot.Pod, timeout time.Duration, do func(context.Context, member.Session) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	db, err := pod.Connect()
	if err != nil {
		return err
	}
	defer db.Close()
	session, err := member.Connect(ctx, db, pod)
	if err != nil {
		return err
	}
	defer session.Close()
	return do(ctx, session)
}

// OutlastSignal returns a context that ends after the given one, once no replica depends on this server. That
// gives the operator time to switch over.
func OutlastSignal(signal context.Context, pod boot.Pod) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(signal))
	context.AfterFunc(signal, func() {
		defer cancel()
		wait, expire := context.WithTimeout(ctx, handoverTimeout)
		defer expire()
		if file, _ := member.ReadFile(pod); !file.GetAcknowledged() { // Without a file, nobody would switch over.
			return
		}
		db, err := pod.Connect()
		if err != nil {
			return
		}
		defer db.Close()
		for hasReplicas(wait, db, pod) && member.Pause(wait, handoverPoll) == nil {
			continue
		}
	})
	return ctx, cancel
}

// hasReplicas is true in doubt, unless mysqld is gone.
func hasReplicas(ctx context.Context, db *sqlconn.DB, pod boot.Pod) bool {
	s, err := member.Connect(ctx, db, pod)
	if err != nil {
		return !member.IsDown(err)
	}
	defer s.Close()
	replicas, _, err := s.SemiSync(ctx)
	return replicas > 0 || err != nil
}
