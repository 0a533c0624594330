package dataobject

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quintet-ops/quintet/pkg/apply"
	"github.com/quintet-ops/quintet/pkg/lifecycle"
	"github.com/quintet-ops/quintet/pkg/operator"
)

// rememberedObjects bounds memory. An object that falls out costs one read.
const rememberedObjects = 8192

// Store reads from the cache without going back behind the operator's own writes. It is safe for concurrent use.
type Store struct {
	env operator.Env
	// newer holds objects until the cache has them, and the content of Secrets, which the cache never has.
	newer *lru.Cache
}

// NewStore returns a Store that remembers nothing yet.
func NewStore(env operator.Env) *Store { return &Store{env: env, newer: lru.New(rememberedObjects)} }

// Session is the reads and writes of one reconcile, in one namespace.
type Session struct {
	*Store

	namespace string
	// confirm fails if the reconciled resource is outdated.
	confirm         func(context.Context) error
	confirmed, live bool
	// read holds what the reconcile has seen. Of these, unverified came from the cache.
	read       map[objectKey]client.Object
	unverified map[objectKey]bool
}

type objectKey struct {
	kind reflect.Type
	client.ObjectKey
}

// Begin starts a session. Confirm is called before its first write.
func (s *Store) Begin(namespace string, confirm func(context.Context) error) *Session {
	return &Session{Store: s, namespace: namespace, confirm: confirm, read: map[objectKey]client.Object{}, unverified: map[objectKey]bool{}}
}

func (s *Session) keyOf(obj client.Object) objectKey {
	obj.SetNamespace(s.namespace)
	return objectKey{reflect.TypeOf(obj), client.ObjectKeyFromObject(obj)}
}

// Read fills obj, which needs only its name, and tells whether it exists. Reading it again gives the same answer.
func (s *Session) Read(ctx context.Context, obj client.Object) (exists bool, err error) {
	if _, untyped := obj.(*unstructured.Unstructured); untyped {
		return Read(ctx, s.env.Live, s.namespace, obj)
	}
	key := s.keyOf(obj)
	if seen, found := s.read[key]; found {
		overwrite(obj, seen)
		return obj.GetUID() != "", nil
	}
	if s.live {
		return s.ReadLive(ctx, obj)
	}
	if exists, err = s.readCached(ctx, key, obj); err == nil && s.read[key] == nil {
		s.read[key], s.unverified[key] = clone(obj), true
	}
	return exists, err
}

// ReadLive is Read from the API server.
func (s *Session) ReadLive(ctx context.Context, obj client.Object) (exists bool, err error) {
	if exists, err = Read(ctx, s.env.Live, s.namespace, obj); err == nil {
		s.Remember(obj)
	}
	return exists, err
}

func (s *Session) readCached(ctx context.Context, key objectKey, obj client.Object) (exists bool, err error) {
	cached := clone(obj)
	_, isSecret := obj.(*corev1.Secret)
	if isSecret {
		cached = apply.SecretMetadata()
		cached.SetName(key.Name)
	}
	exists, err = Read(ctx, s.env.Client, s.namespace, cached)
	value, remembered := s.newer.Get(key)
	switch {
	case err != nil || !exists && !remembered:
		return false, err
	case exists && remembered && !isOlder(value.(client.Object), cached):
		if !isSecret && !isOlder(cached, value.(client.Object)) {
			s.newer.Remove(key)
		}
		overwrite(obj, value.(client.Object))
	case !exists || isSecret:
		// An object that only we remember is either too new for the cache, or deleted.
		return s.ReadLive(ctx, obj)
	default:
		s.newer.Remove(key)
		overwrite(obj, cached)
	}
	return true, nil
}

// Remember notes obj as the API server has just returned it. An object without a UID is noted as absent.
func (s *Session) Remember(obj client.Object) {
	if _, untyped := obj.(*unstructured.Unstructured); untyped {
		return
	}
	key := s.keyOf(obj)
	s.read[key] = clone(obj)
	delete(s.unverified, key)
	if obj.GetUID() == "" {
		s.newer.Remove(key)
	} else {
		s.newer.Add(key, s.read[key])
	}
}

// Confirm checks, once in a session, that the reconciled resource is current.
func (s *Session) Confirm(ctx context.Context) error {
	if s.confirmed {
		return nil
	}
	err := s.confirm(ctx)
	s.confirmed = err == nil
	return err
}

// GoLive comes before what cannot be taken back: a script, a restart or a deletion. It returns ErrStale unless all
// that was read from the cache is current, and has later reads go to the API server.
func (s *Session) GoLive(ctx context.Context) error {
	if err := s.Confirm(ctx); err != nil {
		return err
	}
	s.live = true
	for key := range s.unverified {
		seen, current := s.read[key], reflect.New(key.kind.Elem()).Interface().(client.Object)
		current.SetName(key.Name)
		if _, err := s.ReadLive(ctx, current); err != nil {
			return err
		}
		// Of an object with a generation, only the spec counts.
		sameSpec := seen.GetUID() == current.GetUID() && seen.GetGeneration() > 0 && seen.GetGeneration() == current.GetGeneration()
		if !sameSpec && seen.GetResourceVersion() != current.GetResourceVersion() {
			return fmt.Errorf("%s: %w", Describe(current), lifecycle.ErrStale)
		}
	}
	return nil
}

// Reader is for what the session does not track, such as lists. It is the cache until GoLive.
func (s *Session) Reader() client.Reader {
	if s.live {
		return s.env.Live
	}
	return s.env.Client
}

// Read fills obj, which needs only its name, and tells whether it exists.
func Read(ctx context.Context, reader client.Reader, namespace string, obj client.Object) (exists bool, err error) {
	obj.SetNamespace(namespace)
	err = reader.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	return err == nil, wrap("read", obj, client.IgnoreNotFound(err))
}

func isOlder(a, b client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err != nil || order < 0
}

func clone(obj client.Object) client.Object { return obj.DeepCopyObject().(client.Object) }

func overwrite(obj, with client.Object) {
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(clone(with)).Elem())
}
