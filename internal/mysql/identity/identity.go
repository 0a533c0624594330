// Package identity reads and records which data a server has.
//
// The agent keeps the identity in a file beside the data. The agent of the first release cannot, so the PVC has it
// in an annotation, and the data in the host of an account that has no privileges and that nobody can log in to.
package identity

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"

	"github.com/quintet-ops/quintet/internal/mysql/members"
	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	pb "github.com/quintet-ops/quintet/proto/mysqlagent/v1"
)

// markerAnnotation has the identity whose marker account was made on a PVC's volume, or is empty.
const markerAnnotation = "quintet.dev/mysql-marker"

// Volume is a running server with its PVC.
type Volume struct {
	Agent  members.Server
	Server *pb.Server
	PVC    *corev1.PersistentVolumeClaim
}

// Read returns the identity of the server's data, or nothing if that is new.
func (v Volume) Read(ctx context.Context) (string, error) {
	if id := v.Server.GetData().GetId(); id != "" {
		return id, nil
	}
	id := v.PVC.Annotations[resources.DataIDAnnotation]
	if id == "" || v.PVC.Annotations[markerAnnotation] != id {
		return id, nil
	}
	response, err := members.Read(ctx, v.Agent, pb.AgentServiceClient.EnsureAccount, markerRequest(id, true))
	if err != nil || response.GetAccount() == nil {
		return "", err
	}
	return id, nil
}

// Record gives the data its identity, unless it has one. Annotate writes to the PVCs.
func (v Volume) Record(ctx context.Context, rec lifecycle.Scope, id string, annotate func(map[string]string) error) error {
	if err := annotate(map[string]string{resources.DataIDAnnotation: id}); err != nil {
		return err
	}
	marked, wanted := v.PVC.Annotations[markerAnnotation], id
	if slices.Contains(v.Server.GetCapabilities(), pb.Capability_CAPABILITY_SAFE_CHANGES) {
		if v.Server.GetData().GetId() == "" {
			if _, err := members.Write(ctx, v.Agent, pb.AgentServiceClient.EnsureIdentity, &pb.EnsureIdentityRequest{Id: id}); err != nil {
				return err
			}
			v.Server.Data = &pb.Data{Id: id}
		}
		wanted = ""
	}
	if marked == wanted {
		return nil
	}
	err := rec.Confirm(ctx)
	if err != nil {
		return err
	}
	if wanted == "" {
		_, err = members.Write(ctx, v.Agent, pb.AgentServiceClient.DropAccount, &pb.DropAccountRequest{Name: marker(marked)})
	} else {
		_, err = members.Write(ctx, v.Agent, pb.AgentServiceClient.EnsureAccount, markerRequest(id, false))
	}
	if err != nil && !lifecycle.IsInterrupted(err) {
		// A server that is full or busy with a backup still serves.
		rec.RequeueAfter(lifecycle.UnwatchedRetry)
		return nil
	} else if err != nil {
		return err
	}
	return annotate(map[string]string{markerAnnotation: wanted})
}

func marker(id string) *pb.AccountName {
	return &pb.AccountName{User: "quintet_data", Host: id + ".invalid"}
}

// markerRequest has a password that is kept nowhere.
func markerRequest(id string, dryRun bool) *pb.EnsureAccountRequest {
	return &pb.EnsureAccountRequest{Name: marker(id), Password: resources.NewPassword(), Now: timestamppb.Now(), DryRun: dryRun}
}
