package controller_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
	"github.com/quintet-ops/quintet/test/harness/opnitest"
)

// bus is a site whose NATS servers are real.
type bus struct {
	*site
	servers *opnitest.Servers
}

func newBus(t *testing.T, spec string) *bus {
	t.Parallel()
	b := &bus{site: siteOf(suite.User(t))}
	b.servers = opnitest.PlayServers(b.User)
	merge(&b.nats.Spec, spec)
	b.Create(b.nats)
	return b
}

// run starts the operator with polling, since no watch shows what a server does.
func (b *bus) run() *bus {
	b.operator = suite.Start(b.User, operatortest.Launch{})
	b.WaitReady(b.nats)
	return b
}

func (b *bus) dial(ordinal int, options ...nats.Option) (*nats.Conn, error) {
	login := []nats.Option{nats.UserInfo("nats-user", b.key("opni-nats-client", "password")), nats.Timeout(time.Minute), nats.MaxReconnects(-1)}
	connection, err := nats.Connect(b.servers.IP(ordinal), append(login, options...)...)
	if err == nil {
		b.T.Cleanup(connection.Close)
	}
	return connection, err
}

func (b *bus) jetStream() nats.JetStreamContext {
	connection, err := b.dial(0)
	b.Must(err)
	jetStream, err := connection.JetStream(nats.MaxWait(2 * time.Second))
	b.Must(err)
	return jetStream
}

const messages = 20

// fill makes a stream with that many messages.
func (b *bus) fill(config nats.StreamConfig) {
	jetStream := b.jetStream()
	b.Eventually(func() error { _, err := jetStream.AddStream(&config); return err })
	for i := range messages {
		b.Eventually(func() error { _, err := jetStream.Publish(config.Name, nil, nats.MsgId(fmt.Sprint(i))); return err })
	}
}

func (b *bus) requireFull(streams ...string) {
	b.T.Helper()
	jetStream := b.jetStream()
	for _, name := range streams {
		var info *nats.StreamInfo
		b.Eventually(func() (err error) { info, err = jetStream.StreamInfo(name); return err })
		require.EqualValues(b.T, messages, info.State.Msgs, name)
	}
}

func (b *bus) podUIDs() string {
	return b.Run("get", "pods", "--output=jsonpath={.items[*].metadata.uid}")
}

// waitImage waits until every pod runs the image and is ready.
func (b *bus) waitImage(image string) {
	b.T.Helper()
	b.WaitReady(b.nats)
	images := strings.Fields(b.Run("get", "pods", "--output=jsonpath={.items[*].spec.containers[0].image}"))
	require.Equal(b.T, []string{image}, slices.Compact(images))
}

// accept sets the annotation that the message gives.
func (s *site) accept(obj client.Object, message string) {
	s.Run("annotate", "--overwrite", kindName(obj), regexp.MustCompile(`quintet.dev/accept-data-loss=\w+`).FindString(message))
}

func kindName(obj client.Object) string {
	return reflect.TypeOf(obj).Elem().Name() + "/" + obj.GetName()
}

func (b *bus) trust() nats.Option {
	roots := x509.NewCertPool()
	require.True(b.T, roots.AppendCertsFromPEM([]byte(b.key("opni-nats-client", "ca.crt"))))
	return nats.Secure(&tls.Config{RootCAs: roots, ServerName: "opni-nats-client." + b.Namespace + ".svc"})
}

func TestARollOfTheDefaultClusterWaitsForEachServerAndKeepsEveryStream(t *testing.T) {
	b := newBus(t, "{}").run()
	b.fill(nats.StreamConfig{Name: "one"})
	b.fill(nats.StreamConfig{Name: "three", Replicas: 3})
	before := strings.Fields(b.podUIDs())
	b.servers.Delay(0)
	b.patch(b.nats, "image: next")
	b.WaitReason(b.nats, corev1beta1.ReasonRollingOut, "opni-nats-1 is replaced once all others are healthy", "opni-nats-0")
	b.operator.Resync()
	assert.Equal(t, before[1:], strings.Fields(b.podUIDs())[1:])
	b.servers.Delay()
	b.waitImage("next")
	b.requireFull("one", "three")
}

func TestSlowARollThatWouldEmptyAStreamIsHeldUntilThatIsAccepted(t *testing.T) {
	b := newBus(t, "jetStream: {fileStorage: {emptyDir: {}}}").run()
	b.fill(nats.StreamConfig{Name: "lonely"})
	b.fill(nats.StreamConfig{Name: "shared", Replicas: 3})
	before := b.podUIDs()
	b.patch(b.nats, "replicas: 0")
	b.WaitReason(b.nats, corev1beta1.ReasonDataAtRisk, "streams lonely, shared;")
	b.patch(b.nats, "replicas: 3, image: next, jetStream: {memoryStorageSize: 8Mi, fileStorage: {emptyDir: null, pvc: {}}}")
	held := b.WaitReason(b.nats, corev1beta1.ReasonDataAtRisk, "streams lonely;")

	b.setKey("opni-nats-secrets", "user-password", "changed while held")
	b.Eventually(func() error { _, err := b.dial(2, nats.UserInfo("nats-user", "changed while held")); return err })
	assert.Equal(t, before, b.podUIDs())

	b.accept(b.nats, held.Message)
	b.waitImage("next")
	b.requireFull("shared")

	b.fill(nats.StreamConfig{Name: "volatile", Storage: nats.MemoryStorage})
	b.patch(b.nats, "image: later")
	b.WaitReason(b.nats, corev1beta1.ReasonDataAtRisk, "streams volatile;")
}

func TestSlowScalingDownMovesStreamsFirstOrIsRefused(t *testing.T) {
	b := newBus(t, "replicas: 5").run()
	streams := []string{"a", "b", "c", "d", "e", "wide"}
	for _, name := range streams[:5] {
		b.fill(nats.StreamConfig{Name: name})
	}
	b.fill(nats.StreamConfig{Name: "wide", Replicas: 3})
	b.patch(b.nats, "replicas: 2")
	b.WaitReason(b.nats, corev1beta1.ReasonScaleDownRefused, "streams wide have")
	assert.Len(t, strings.Fields(b.podUIDs()), 5)

	jetStream := b.jetStream()
	b.Eventually(func() error {
		_, err := jetStream.UpdateStream(&nats.StreamConfig{Name: "wide", Replicas: 2})
		return err
	})
	b.operator.Resync()
	b.WaitReady(b.nats)
	assert.Len(t, strings.Fields(b.podUIDs()), 2)
	b.requireFull(streams...)
	b.fill(nats.StreamConfig{Name: "new", Replicas: 2})

	b.patch(b.nats, "replicas: 3")
	b.WaitReady(b.nats)
	b.requireFull(streams...)
}

func TestAClusterWithoutALeaderIsNotReady(t *testing.T) {
	b := newBus(t, "{}")
	b.servers.Delay(1, 2)
	b.operator = suite.Start(b.User, operatortest.Launch{})
	b.WaitReason(b.nats, corev1beta1.ReasonNoLeader)
	b.servers.Delay()
	b.WaitReady(b.nats)
}

// requireRouted waits until a message published on one server arrives on the other.
func (b *bus) requireRouted(from, to int, options ...nats.Option) {
	b.T.Helper()
	b.Eventually(func() error {
		sender, sendErr := b.dial(from, options...)
		receiver, err := b.dial(to, options...)
		if err := errors.Join(sendErr, err); err != nil {
			return err
		}
		defer sender.Close()
		defer receiver.Close()
		if _, err := receiver.Subscribe("ping", func(m *nats.Msg) { _ = m.Respond(nil) }); err != nil {
			return err
		}
		return errors.Join(receiver.Flush(), sender.Flush(), errorOf(sender.Request("ping", nil, time.Second)))
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestANewRoutePasswordCutsNoServerOff(t *testing.T) {
	b := newBus(t, "{}").run()
	old := b.key("opni-nats-secrets", "cluster-password")
	b.servers.Deafen(2)
	b.setKey("opni-nats-secrets", "cluster-password", "rotated")
	b.WaitFor(b.nats, func() bool { return strings.Contains(b.natsConfig(), "rotated") })
	// A new pod has the new password alone to accept, and must still reach the server with the old one.
	first := b.servers.Server(0)
	b.Run("delete", "pod", "opni-nats-0")
	b.WaitFor(b.nats, func() bool { return !slices.Contains([]*server.Server{nil, first}, b.servers.Server(0)) })
	b.requireRouted(0, 2)
	b.requireRouted(1, 2)
	assert.Contains(t, b.natsConfig(), old)

	b.servers.Deafen()
	b.WaitFor(b.nats, func() bool { return !strings.Contains(b.natsConfig(), old) })
	b.requireRouted(0, 2)
	b.requireRouted(2, 1)
}

func TestSlowTLSAndUsersAreAddedWithoutARestart(t *testing.T) {
	b := newBus(t, "replicas: 2").run()
	before := b.podUIDs()
	b.Create(opnitest.Secret("reader", "password", "reads"))
	b.patch(b.nats, `tls: {}, users: [{name: reader, passwordFrom: {name: reader, key: password}, publish: {deny: [">"]}}]`)
	b.WaitReady(b.nats)
	b.requireRouted(0, 1, b.trust())
	assert.ErrorContains(t, errorOf(b.dial(0)), "certificate")
	reader, err := b.dial(1, b.trust(), nats.UserInfo("reader", "reads"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(t, err)
	require.NoError(t, errors.Join(reader.Publish("logs", nil), reader.Flush()))
	assert.ErrorContains(t, reader.LastError(), "Permissions Violation")
	assert.Equal(t, before, b.podUIDs())

	b.patch(b.nats, "image: next")
	b.waitImage("next")
	b.requireRouted(0, 1, b.trust())
	page, err := b.servers.Server(0).Varz(nil)
	require.NoError(t, err)
	assert.True(t, page.Cluster.TLSRequired && page.Cluster.TLSVerify)
}

func TestAnUpgradeFromTheLastReleaseKeepsServersAndTheirClients(t *testing.T) {
	b := newBus(t, "resources: {limits: {memory: 256Mi}}")
	released := suite.StartReleased(b.User)
	b.WaitReady(b.nats)
	b.fill(nats.StreamConfig{Name: "shared", Replicas: 3})
	connection, err := b.dial(1)
	require.NoError(t, err)
	released.Stop()
	before := b.podUIDs()

	b.run()
	b.WaitFor(b.nats, func() bool { return b.key("opni-nats-config", "system-seed") != "" })
	system := filepath.Join(t.TempDir(), "seed")
	require.NoError(t, os.WriteFile(system, []byte(b.key("opni-nats-secrets", "system-seed")), 0o600))
	login, err := nats.NkeyOptionFromSeed(system)
	require.NoError(t, err)
	b.Eventually(func() error { return errorOf(b.dial(1, nats.UserInfo("", ""), login)) })
	// The new annotations have raised the StatefulSet's generation, which its controller has to observe first.
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "opni-nats"}}
	b.operator.Resync()
	b.WaitFor(set, func() bool { return set.Status.ObservedGeneration == set.Generation })
	b.operator.Resync()
	b.WaitReady(b.nats)
	b.operator.RequireRest()
	assert.Equal(t, before, b.podUIDs())
	require.NoError(t, connection.Flush())
	assert.Zero(t, connection.Stats().Reconnects)
	b.requireFull("shared")

	b.Run("rollout", "restart", "statefulset/opni-nats")
	b.WaitFor(b.nats, func() bool {
		return b.Run("get", "pods", "--output=jsonpath={.items[*].spec.containers[0].readinessProbe.httpGet.path}") == "/healthz /healthz /healthz"
	})
	b.WaitReady(b.nats)
	b.requireFull("shared")
	assert.EqualValues(t, 128<<20, b.servers.Server(0).JetStreamConfig().MaxMemory)
}
