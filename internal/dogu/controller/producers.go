package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/internal/dogu/accounts"
	"github.com/quintet-ops/quintet/internal/dogu/config"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/podexec"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

func (r *reconciliation) producerOf(ctx context.Context, account v2.AccountRecord) (producer, error) {
	if account.Kind == descriptor.TypeComponent {
		return r.componentProducer(ctx, account)
	}
	found, err := r.lookup(ctx, r.env.Live, account.Producer)
	deleting := r.dogu.DeletionTimestamp != nil
	switch {
	case err != nil:
		return nil, err
	case !found.Exists || deleting && found.Descriptor == nil:
		return nil, fmt.Errorf("it %w", errNoProducer)
	case found.Descriptor == nil:
		return nil, lifecycle.Waiting(v2.ReasonServiceAccountPending, "it is not installed yet")
	}
	// A producer that is being deleted keeps running until its consumers have removed their accounts.
	terminating := deleting && found.dogu.DeletionTimestamp != nil
	if found.Unavailable != "" && !terminating {
		return nil, lifecycle.Waiting(v2.ReasonServiceAccountPending, "it %s", found.Unavailable)
	}
	pod, err := r.runningPod(ctx, account.Producer, string(found.Descriptor.Version))
	switch {
	case err != nil:
		return nil, err
	case terminating && (pod == nil || found.dogu.Spec.SupportMode):
		// Nothing will start it again.
		return nil, errNoProducer
	case pod == nil:
		return nil, lifecycle.Waiting(v2.ReasonServiceAccountPending, "it has no running pod")
	}
	return doguProducer{reconciliation: r, account: account, descriptor: found.Descriptor, pod: pod}, nil
}

// runningPod returns a pod of that version in which commands can be run, or nil.
func (r *reconciliation) runningPod(ctx context.Context, dogu, version string) (*corev1.Pod, error) {
	pods, err := r.livePods(ctx, labels.Merge(resources.Selector(dogu), labels.Set{resources.VersionLabel: version}))
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return podexec.IsRunning(&pod, dogu) }); i >= 0 {
		return &pods[i], nil
	}
	return nil, err
}

func (r *reconciliation) livePods(ctx context.Context, selector map[string]string) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := r.env.Live.List(ctx, &pods, client.InNamespace(r.dogu.Namespace), client.MatchingLabels(selector))
	// An evicted pod stays listed, and holds nothing.
	return slices.DeleteFunc(pods.Items, apply.HasPodEnded), err
}

type doguProducer struct {
	*reconciliation

	account    v2.AccountRecord
	descriptor *descriptor.Descriptor
	pod        *corev1.Pod
}

func (d doguProducer) run(ctx context.Context, name string) ([]byte, error) {
	return d.runKeepingOutput(ctx, d.pod, d.account.Producer, podexec.Command{
		Purpose: name, Changes: true, Timeout: d.settings.scriptTimeout,
		Args: slices.Concat([]string{d.descriptor.Command(name)}, d.account.Params, []string{d.dogu.Name}),
	})
}

func (d doguProducer) create(ctx context.Context) (config.Values, error) {
	const command = "service-account-create"
	if d.descriptor.Command(command) == "" {
		return nil, lifecycle.Stalled(v2.ReasonServiceAccountFailed, "its descriptor exposes no command %s", command)
	}
	stdout, err := d.run(ctx, command)
	credentials, skipped := accounts.ParseOutput(string(stdout))
	if skipped > 0 {
		d.Warn("ServiceAccountOutputSkipped", "%s of %s printed %d lines that are not \"key: value\"; they were skipped", command, d.account.Producer, skipped)
	}
	return credentials, err
}

func (d doguProducer) remove(ctx context.Context) (err error) {
	if command := "service-account-remove"; d.descriptor.Command(command) != "" {
		_, err = d.run(ctx, command)
	}
	return err
}

type componentProducer struct {
	*reconciliation

	account   v2.AccountRecord
	component accounts.Component
}

func (r *reconciliation) componentProducer(ctx context.Context, account v2.AccountRecord) (producer, error) {
	r.noteInterest(r.dogu, account.Producer)
	var services corev1.ServiceList
	if err := r.env.Live.List(ctx, &services, client.InNamespace(r.dogu.Namespace), client.MatchingLabels{accounts.ProviderLabel: account.Producer}); err != nil {
		return nil, err
	}
	switch n := len(services.Items); {
	case n == 0:
		return nil, fmt.Errorf("it %w: no Service has the label %s=%s", errNoProducer, accounts.ProviderLabel, account.Producer)
	case n > 1:
		return nil, lifecycle.Stalled(v2.ReasonServiceAccountFailed, "%d Services have the label %s=%s; one must", n, accounts.ProviderLabel, account.Producer)
	}
	component, err := accounts.ComponentOf(&services.Items[0])
	if err != nil {
		return nil, lifecycle.Stalled(v2.ReasonServiceAccountFailed, "%w", err)
	}
	secret, err := r.referencedSecret(ctx, component.SecretName)
	if err != nil {
		return nil, err
	}
	if component.APIKey = strings.TrimSpace(string(secret[component.SecretKey])); component.APIKey == "" {
		return nil, lifecycle.Waiting(v2.ReasonServiceAccountPending, "Secret %s has no key %s", component.SecretName, component.SecretKey)
	}
	return componentProducer{reconciliation: r, account: account, component: component}, nil
}

func (r *reconciliation) referencedSecret(ctx context.Context, name string) (map[string][]byte, error) {
	r.noteInterest(r.dogu, name)
	secret := secretNamed(name)
	exists, err := r.objects.Read(ctx, secret)
	if err == nil && !exists {
		err = lifecycle.Waiting(v2.ReasonServiceAccountPending, "Secret %s does not exist", name)
	}
	return secret.Data, err
}

func (c componentProducer) create(ctx context.Context) (credentials config.Values, err error) {
	err = c.env.Outside(ctx, operator.Call{System: "component", Operation: "service-account-create", Write: true}, func(ctx context.Context) (err error) {
		credentials, err = c.component.Create(ctx, c.dogu.Name, c.account.Params)
		return err
	})
	return credentials, err
}

func (c componentProducer) remove(ctx context.Context) error {
	return c.env.Outside(ctx, operator.Call{System: "component", Operation: "service-account-remove", Write: true}, func(ctx context.Context) error {
		return c.component.Remove(ctx, c.dogu.Name)
	})
}

func (r *reconciliation) isRegistration(account v2.AccountRecord) bool {
	return r.settings.authRegistration && account.Kind == descriptor.TypeDogu && account.Producer == "cas"
}

func emptyRegistration(dogu string) *unstructured.Unstructured {
	registration := &unstructured.Unstructured{}
	registration.SetGroupVersionKind(accounts.RegistrationKind)
	registration.SetName(accounts.RegistrationName(dogu))
	return registration
}

// ensureRegistration asks for a cas account through an AuthRegistration, and copies its credentials.
// Values in etcd are encrypted and cannot be compared, so they are copied only once.
func (r *reconciliation) ensureRegistration(ctx context.Context, account v2.AccountRecord, stored bool) error {
	wanted, err := accounts.Registration(r.dogu.Namespace, r.dogu.Name, account.Params)
	if err != nil {
		return lifecycle.Stalled(v2.ReasonInvalidDescriptor, "%w", err)
	}
	registration := emptyRegistration(r.dogu.Name)
	err = r.objects.Edit(ctx, r.dogu, registration, func() error {
		registration.Object["spec"] = wanted.Object["spec"]
		return nil
	})
	if err != nil || stored && r.settings.usesEtcd() {
		return err
	}
	name, err := accounts.ResolvedSecret(registration)
	switch {
	case err != nil || name == "" && stored:
		return err
	case name == "":
		return lifecycle.Waiting(v2.ReasonServiceAccountPending, "AuthRegistration %s is not completed yet", registration.GetName())
	}
	secret, err := r.referencedSecret(ctx, name)
	if err != nil {
		return err
	}
	credentials := config.Values{}
	for key, value := range secret {
		credentials[key] = string(value)
	}
	return r.registry.SetSensitive(ctx, r.dogu, accounts.Stored(account.Producer, credentials))
}
