package agentclient

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/layout"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/operator"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

const (
	callTimeout = 15 * time.Second
	// silenceLimit is how long a call waits for a slot of an agent that answers nothing.
	silenceLimit = 2 * time.Second
	// maxResponseBytes holds the privileges of about a million Grants.
	maxResponseBytes = 64 << 20
)

// Agent is the connection to the agent of one pod.
type Agent struct {
	pod      types.UID
	ip       string
	outside  operator.Outside
	conn     *grpc.ClientConn
	identity atomic.Pointer[identity]
	gate     *gate
	locks    keymutex.KeyMutex
	// Capabilities are those that the agent has reported. It keeps them for as long as its pod lasts.
	Capabilities sync.Map
}

type identity struct {
	config        *tls.Config
	secretVersion string
}

// ClientTLS returns the configuration of a client that presents the named pair of an Instance's TLS Secret.
func ClientTLS(instance client.ObjectKey, secret map[string][]byte, pairName string) (*tls.Config, error) {
	pair := resources.Pair(secret, pairName)
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(secret[layout.CACertificate]) {
		return nil, errors.New(layout.CACertificate + " holds no certificate")
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{certificate},
		RootCAs: authorities, ServerName: resources.Host(instance.Namespace, instance.Name),
	}, nil
}

// currentTLS makes each handshake with the newest certificates.
type currentTLS struct {
	credentials.TransportCredentials

	identity *atomic.Pointer[identity]
}

func (c currentTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(c.identity.Load().config).ClientHandshake(ctx, authority, conn)
}

func (c currentTLS) Clone() credentials.TransportCredentials { return c }

func newAgent(outside operator.Outside, instance client.ObjectKey, pod *corev1.Pod, slots int) (agent *Agent, err error) {
	agent = &Agent{pod: pod.UID, ip: pod.Status.PodIP, outside: outside, gate: newGate(slots, silenceLimit), locks: keymutex.NewHashed(64)}
	agent.conn, err = grpc.NewClient("passthrough:///"+net.JoinHostPort(agent.ip, strconv.Itoa(layout.AgentPort)),
		grpc.WithTransportCredentials(currentTLS{credentials.NewTLS(nil), &agent.identity}),
		grpc.WithAuthority(resources.Host(instance.Namespace, instance.Name)),
		grpc.WithNoProxy(),
		grpc.WithStaticConnWindowSize(layout.AgentWindowBytes), grpc.WithStaticStreamWindowSize(layout.AgentWindowBytes),
		// A call over a dead connection then ends that connection before its own deadline.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 4 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
		grpc.WithConnectParams(grpc.ConnectParams{
			MinConnectTimeout: callTimeout,
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: 2 * time.Second},
		}))
	return agent, err
}

// Call runs do, which makes the one request that operation names, under a deadline.
func (a *Agent) Call(ctx context.Context, operation string, write bool, do func(context.Context, pb.AgentServiceClient) error) error {
	return a.outside(ctx, operator.Call{System: "mysql-agent", Operation: operation, Write: write}, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return a.gate.through(ctx, func() error { return do(ctx, pb.NewAgentServiceClient(a.conn)) })
	})
}

// CallMember is Call without a slot, so that no other call can hold up a failover.
func (a *Agent) CallMember(ctx context.Context, operation string, write bool, do func(context.Context, pb.MemberServiceClient) error) error {
	return a.outside(ctx, operator.Call{System: "mysql-agent", Operation: operation, Write: write}, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return do(ctx, pb.NewMemberServiceClient(a.conn))
	})
}

// WatchMember opens the stream of a member's reports, which lasts as long as ctx.
func (a *Agent) WatchMember(ctx context.Context) (grpc.ServerStreamingClient[pb.WatchMemberResponse], error) {
	return pb.NewMemberServiceClient(a.conn).WatchMember(ctx, &pb.WatchMemberRequest{})
}

// Lock excludes the other calls that lock this key. Take it inside Call, where waiting is bounded by the slots.
func (a *Agent) Lock(key string) (unlock func()) {
	a.locks.LockKey(key)
	return func() { _ = a.locks.UnlockKey(key) } // It cannot fail.
}

func (a *Agent) close() { _ = a.conn.Close() } // It fails only if it is closed already.
