package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	grpcprometheus "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/quintet-ops/quintet/internal/mysql/agent/access"
	"github.com/quintet-ops/quintet/internal/mysql/agent/archiver"
	"github.com/quintet-ops/quintet/internal/mysql/agent/backup"
	"github.com/quintet-ops/quintet/internal/mysql/agent/boot"
	"github.com/quintet-ops/quintet/internal/mysql/agent/exporter"
	"github.com/quintet-ops/quintet/internal/mysql/agent/launcher"
	"github.com/quintet-ops/quintet/internal/mysql/agent/replication"
	"github.com/quintet-ops/quintet/internal/mysql/agent/sqlconn"
	"github.com/quintet-ops/quintet/internal/mysql/agent/upkeep"
	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/pkg/version"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// stopTimeout is how long calls under way may take once the agent is told to stop.
const stopTimeout = 10 * time.Second

func serve(ctx context.Context, pod boot.Pod) error {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	signal := ctx
	ctx, stop := launcher.OutlastSignal(signal, pod)
	defer stop()
	member, err := replication.New(ctx, pod)
	if err != nil {
		return err
	}
	db, err := pod.Connect()
	if err != nil {
		return err
	}
	defer db.Close()
	calls, callsErr := net.Listen("tcp", net.JoinHostPort(pod.Address, strconv.Itoa(layout.AgentPort)))
	scrapes, scrapesErr := net.Listen("tcp", net.JoinHostPort(pod.Address, strconv.Itoa(layout.AgentMetricsPort)))
	if err := errors.Join(callsErr, scrapesErr); err != nil {
		return err
	}
	logs, err := archiver.New(pod)
	if err != nil {
		return err
	}
	s := &service{accessService: access.New(db), archiveService: logs, backupService: backup.New(ctx, pod, logs), upkeepService: upkeep.New(db, pod)}
	defer s.Stop()
	healthServer := health.NewServer()
	upkeep.SetHealth(healthServer, false)
	server := grpcServer(pod, s, s.explainLockWait)
	healthpb.RegisterHealthServer(server, healthServer)
	pb.RegisterMemberServiceServer(server, member)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.Handler())
	metrics := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}

	slog.Info("Serving", "version", version.String(), "address", calls.Addr().String())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return member.Run(ctx) })
	group.Go(func() error { return logs.Archive(ctx, signal.Done()) })
	group.Go(func() error { return server.Serve(calls) })
	group.Go(func() error { return exporter.Relay(ctx, pod) })
	group.Go(func() error { return metrics.Serve(tls.NewListener(scrapes, mutualTLS(pod, ""))) })
	group.Go(func() error {
		s.Run(ctx, healthServer)
		healthServer.Shutdown()
		defer time.AfterFunc(stopTimeout, server.Stop).Stop()
		server.GracefulStop()
		return metrics.Close()
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func grpcServer(pod boot.Pod, implementation pb.AgentServiceServer, inner ...grpc.UnaryServerInterceptor) *grpc.Server {
	measured := grpcprometheus.NewServerMetrics(grpcprometheus.WithServerHandlingTimeHistogram())
	prometheus.MustRegister(measured)
	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(mutualTLS(pod, layout.OperatorName))),
		grpc.ChainUnaryInterceptor(measured.UnaryServerInterceptor(), reportErrors),
		grpc.ChainUnaryInterceptor(inner...),
		grpc.StaticConnWindowSize(layout.AgentWindowBytes), grpc.StaticStreamWindowSize(layout.AgentWindowBytes),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second}),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
	)
	pb.RegisterAgentServiceServer(server, implementation)
	return server
}

func reportErrors(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	response, err := handle(ctx, request)
	if err = sqlconn.AsStatus(err); err != nil {
		slog.Warn("Call failed", "method", info.FullMethod, "error", err.Error())
	}
	return response, err
}
