// Package agentclient keeps the operator's connection to each Instance's agent.
package agentclient

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/mysql/resources"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// Pool holds one connection per pod.
type Pool struct {
	env   operator.Env
	slots int

	mu     sync.Mutex
	agents map[client.ObjectKey]*Agent
}

// NewPool returns a pool that closes when ctx ends. At most slots calls to one agent run at once, so that
// a hung one cannot occupy every worker.
func NewPool(ctx context.Context, env operator.Env, slots int) *Pool {
	p := &Pool{env: env, slots: slots, agents: map[client.ObjectKey]*Agent{}}
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, agent := range p.agents {
			agent.close()
		}
	})
	return p
}

// Agent returns the agent in one of an Instance's pods. It sends no request unless the certificates have changed.
func (p *Pool) Agent(ctx context.Context, instance client.ObjectKey, podName string) (*Agent, error) {
	var pod corev1.Pod
	key := client.ObjectKey{Namespace: instance.Namespace, Name: podName}
	if err := p.env.Client.Get(ctx, key, &pod, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	if pod.Status.PodIP == "" {
		return nil, fmt.Errorf("pod %s has no address yet", pod.Name)
	}
	agent, err := p.connect(instance, &pod)
	if err != nil {
		return nil, err
	}
	return agent, p.refreshIdentity(ctx, instance, agent)
}

func (p *Pool) connect(instance client.ObjectKey, pod *corev1.Pod) (*Agent, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := client.ObjectKeyFromObject(pod)
	if known := p.agents[key]; known != nil {
		if known.pod == pod.UID && known.ip == pod.Status.PodIP {
			return known, nil
		}
		known.close()
		delete(p.agents, key)
	}
	agent, err := newAgent(p.env.Outside, instance, pod, p.slots)
	if err == nil {
		p.agents[key] = agent
	}
	return agent, err
}

// refreshIdentity leaves an open connection open. It therefore outlasts a replaced CA, which the agent learns
// only when the kubelet updates its volume.
func (p *Pool) refreshIdentity(ctx context.Context, instance client.ObjectKey, agent *Agent) error {
	key := client.ObjectKey{Namespace: instance.Namespace, Name: resources.TLSSecretName(instance.Name)}
	cached := apply.SecretMetadata()
	inCache := p.env.Client.Get(ctx, key, cached) == nil
	known := agent.identity.Load()
	if known != nil && (!inCache || known.secretVersion == cached.ResourceVersion) {
		return nil
	}
	var secret corev1.Secret
	readErr := p.env.Live.Get(ctx, key, &secret)
	config, err := ClientTLS(instance, secret.Data, resources.OperatorPair)
	if err == nil {
		agent.identity.Store(&identity{config: config, secretVersion: cached.ResourceVersion})
	} else if known == nil {
		return fmt.Errorf("read the certificates in Secret %s: %w", key.Name, errors.Join(readErr, err))
	}
	return nil
}

// Forget closes the connection to a pod that is gone.
func (p *Pool) Forget(pod client.ObjectKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if agent := p.agents[pod]; agent != nil {
		agent.close()
		delete(p.agents, pod)
	}
}
