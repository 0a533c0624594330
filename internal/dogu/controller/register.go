package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quintet-ops/quintet/internal/dogu/config"
	"github.com/quintet-ops/quintet/internal/dogu/descriptor"
	"github.com/quintet-ops/quintet/internal/dogu/manifests"
	"github.com/quintet-ops/quintet/internal/dogu/resources"
	v2 "github.com/quintet-ops/quintet/pkg/apis/dogu/v2"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// The suffixes of the objects that an administrator supplies for a dogu, and that are deleted once used.
const (
	overrideSuffix = "-descriptor"
	setupSuffix    = "-secrets"
	overrideKey    = "dogu.json"
)

// descriptorFor returns a version's descriptor: the stored one, else the override, else the registry's. It stores a new one.
// Without a name, a stored descriptor of any dogu namespace will do.
func (r *reconciliation) descriptorFor(ctx context.Context, name, version string) (*descriptor.Descriptor, error) {
	d, err := r.registration.Descriptor(version)
	if err != nil {
		return nil, err
	}
	known := d != nil && (name == "" || d.Name == name)
	override, read := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: r.dogu.Name + overrideSuffix}}, r.objects.ReadLive
	if known {
		read = r.objects.Read
	}
	overridden, err := read(ctx, override)
	if err != nil {
		return nil, err
	}
	offered, offerErr := descriptor.Parse(append([]byte(override.Data[overrideKey]), override.BinaryData[overrideKey]...))
	if !known {
		source := overrideKey + " in ConfigMap " + override.Name
		if d, err = offered, offerErr; !overridden {
			source = "the dogu registry's descriptor"
			if d, err = r.fetch(ctx, version); lifecycle.HasReason(err) {
				return nil, err
			}
		}
		if err := r.storeDescriptor(ctx, d, err, source, version); err != nil {
			return nil, err
		}
	}
	if offerErr == nil && offered.JSON == d.JSON {
		return d, r.deleteInput(ctx, override)
	}
	return d, nil
}

func (r *reconciliation) fetch(ctx context.Context, version string) (*descriptor.Descriptor, error) {
	remote, err := r.settings.currentRemote()
	if err != nil || remote.Endpoint == "" {
		r.RequeueAfter(recheck)
		return nil, errors.Join(err, lifecycle.Stalled(v2.ReasonDescriptorUnavailable,
			"no dogu registry is configured: create the Secret k8s-dogu-operator-dogu-registry, or put %s into a ConfigMap %s", overrideKey, r.dogu.Name+overrideSuffix))
	}
	var body []byte
	err = r.env.Outside(ctx, operator.Call{System: "dogu-registry", Operation: "get"}, func(ctx context.Context) (err error) {
		body, err = remote.Fetch(ctx, r.dogu.Spec.Name, version)
		return err
	})
	if refusal, ok := errors.AsType[*descriptor.StatusError](err); ok && !refusal.Temporary() {
		r.RequeueAfter(recheck)
		return nil, lifecycle.Stalled(v2.ReasonDescriptorUnavailable, "get %s %s: %w", r.dogu.Spec.Name, version, err)
	}
	if err != nil {
		return nil, lifecycle.Transient(v2.ReasonDescriptorUnavailable, "get %s %s: %w", r.dogu.Spec.Name, version, err)
	}
	return descriptor.Parse(body)
}

func (r *reconciliation) storeDescriptor(ctx context.Context, d *descriptor.Descriptor, parseErr error, source, version string) error {
	if parseErr == nil && d.Name == r.dogu.Spec.Name && string(d.Version) == version {
		r.registration.Descriptors = labels.Merge(r.registration.Descriptors, labels.Set{version: d.JSON})
		return r.registry.Store(ctx, r.dogu, d)
	}
	r.RequeueAfter(recheck)
	if parseErr != nil {
		return lifecycle.Stalled(v2.ReasonInvalidDescriptor, "%s: %w", source, parseErr)
	}
	return lifecycle.Stalled(v2.ReasonInvalidDescriptor, "%s is of %s %s, not of %s %s", source, d.Name, d.Version, r.dogu.Spec.Name, version)
}

// deleteInput deletes an input, unless it has changed since it was read.
func (r *reconciliation) deleteInput(ctx context.Context, input client.Object) error {
	if err := r.objects.Confirm(ctx); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.env.Client.Delete(ctx, input, client.Preconditions{UID: new(input.GetUID()), ResourceVersion: new(input.GetResourceVersion())}))
}

// register sets current last, so that a registered dogu always has its configuration and keys.
func (r *reconciliation) register(ctx context.Context, d *descriptor.Descriptor) error {
	if r.registration.Current == "" {
		// Nothing is asked of a producer for a dogu that could not start.
		if _, err := r.registry.Config(ctx, r.dogu); err != nil {
			return err
		}
	}
	if r.settings.usesEtcd() {
		if err := r.registry.DefaultKeyProvider(ctx, r.dogu.Namespace); err != nil {
			return err
		}
	}
	if err := r.registry.Prepare(ctx, r.dogu); err != nil {
		return err
	}
	return r.activate(ctx, string(d.Version))
}

func (r *reconciliation) activate(ctx context.Context, version string) error {
	err := r.registry.Activate(ctx, r.dogu, version)
	if err == nil {
		r.registration.Current = version
	}
	return err
}

// importSetupSecrets moves the Secret into the sensitive configuration, or copies it if the pod mounts it.
func (r *reconciliation) importSetupSecrets(ctx context.Context, extension *manifests.Extension) error {
	setup, read := secretNamed(r.dogu.Name+setupSuffix), r.objects.Read
	if r.deployment == nil {
		// It may hold an account, which must not be made a second time.
		read = r.objects.ReadLive
	}
	if exists, err := read(ctx, setup); !exists || metav1.GetControllerOf(setup) != nil {
		return err
	}
	values := config.Values{}
	for key, value := range setup.Data {
		values[strings.ReplaceAll(key, ".", "/")] = string(value)
	}
	var err error
	switch {
	case !resources.MountsSecret(r.dogu, extension, setup.Name):
		if err = r.registry.SetSensitive(ctx, r.dogu, values); err == nil {
			return r.deleteInput(ctx, setup)
		}
	case !r.settings.usesEtcd() || r.deployment == nil:
		err = r.registry.Import(ctx, r.dogu, values)
	}
	if err != nil {
		return fmt.Errorf("import Secret %s: %w", setup.Name, err)
	}
	return nil
}

// keyProviderController completes the global configuration as soon as it exists, with or without a Dogu.
func (d *dogus) keyProviderController() operator.Controller {
	return operator.Controller{
		For: &corev1.ConfigMap{},
		Filter: predicate.NewPredicateFuncs(func(obj client.Object) bool {
			return obj.GetName() == resources.GlobalConfig
		}),
		Reconciler: reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			if request.Name != resources.GlobalConfig {
				return reconcile.Result{}, nil
			}
			objects := d.store.Begin(request.Namespace, func(context.Context) error { return nil })
			err := d.registryOn(objects).DefaultKeyProvider(ctx, request.Namespace)
			if lifecycle.HasReason(err) {
				// Every Dogu reports it, and the edit that fixes it wakes us.
				err = reconcile.TerminalError(err)
			}
			return reconcile.Result{}, err
		}),
	}
}
