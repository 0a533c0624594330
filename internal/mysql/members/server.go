// Package members leads from an Instance to the agents of its pods, and turns their failures into outcomes.
package members

import (
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/quintet-ops/quintet/internal/mysql/agentclient"
	"github.com/quintet-ops/quintet/pkg/apis/mysql/v1alpha1"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// Errors that callers act on. Each is wrapped in an outcome with a reason and a message.
var (
	// ErrNoInstance is an Instance that does not exist, or is being deleted.
	ErrNoInstance = errors.New("does not exist")
	// ErrAgentFailed is a call that may succeed when it is repeated.
	ErrAgentFailed = errors.New("failed")
	// ErrAgentTooOld is a call that the agent of a pod from an earlier release does not know.
	ErrAgentTooOld = errors.New("is too old for this")
)

// Server is the agent of one pod.
type Server struct {
	agent *agentclient.Agent
	// Instance is the name of the pod's Instance.
	Instance string
	Pod      string
}

// RPC is a method expression of the agent's client, such as pb.AgentServiceClient.GetServer.
type RPC[Q, R any] func(pb.AgentServiceClient, context.Context, Q, ...grpc.CallOption) (R, error)

// Read makes a request that changes nothing.
func Read[Q proto.Message, R any](ctx context.Context, s Server, rpc RPC[Q, R], request Q) (R, error) {
	return send(ctx, s, rpc, request, false)
}

// Write makes a request that may change something.
func Write[Q proto.Message, R any](ctx context.Context, s Server, rpc RPC[Q, R], request Q) (R, error) {
	return send(ctx, s, rpc, request, true)
}

func send[Q proto.Message, R any](ctx context.Context, s Server, rpc RPC[Q, R], request Q, write bool) (response R, err error) {
	operation := strings.TrimSuffix(string(proto.MessageName(request).Name()), "Request")
	err = s.call(ctx, operation, write, func(ctx context.Context, agent pb.AgentServiceClient) (err error) {
		response, err = rpc(agent, ctx, request)
		return err
	})
	return response, err
}

func (s Server) call(ctx context.Context, operation string, write bool, do func(context.Context, pb.AgentServiceClient) error) error {
	err := s.agent.Call(ctx, operation, write, do)
	if err == nil || lifecycle.HasReason(err) {
		return err
	}
	failure := status.Convert(err)
	switch failure.Code() {
	case codes.InvalidArgument:
		return lifecycle.Stalled(v1alpha1.ReasonInvalidSpec, "%s", failure.Message())
	case codes.Unimplemented:
		return lifecycle.Stalled(v1alpha1.ReasonAgentFailed, "The agent of Instance %s %w; a restart Operation takes up the current one", s.Instance, ErrAgentTooOld)
	case codes.DeadlineExceeded:
		return lifecycle.Transient(v1alpha1.ReasonAgentFailed, "The agent of Instance %s %w: it did not answer in time", s.Instance, ErrAgentFailed)
	}
	return lifecycle.Transient(v1alpha1.ReasonAgentFailed, "The agent of Instance %s %w: %s", s.Instance, ErrAgentFailed, failure.Message())
}

// Can asks the agent only until it has said yes.
func (s Server) Can(ctx context.Context, capability pb.Capability) (bool, error) {
	if _, known := s.agent.Capabilities.Load(capability); known {
		return true, nil
	}
	response, err := Read(ctx, s, pb.AgentServiceClient.GetServer, &pb.GetServerRequest{})
	can := slices.Contains(response.GetServer().GetCapabilities(), capability)
	if can {
		s.agent.Capabilities.Store(capability, true)
	}
	return can, err
}

// Lock excludes the other calls that lock this key. Take it inside an EnsureCall, where waiting is bounded.
func (s Server) Lock(key string) (unlock func()) { return s.agent.Lock(key) }
