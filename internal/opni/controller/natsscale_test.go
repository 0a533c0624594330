package controller_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	corev1beta1 "github.com/quintet-ops/quintet/pkg/apis/opni/core/v1beta1"
	"github.com/quintet-ops/quintet/pkg/operator"
	"github.com/quintet-ops/quintet/test/harness/operatortest"
)

// writer is a client that makes streams and publishes to them. It remembers what was acknowledged.
type writer struct {
	jetStream nats.JetStreamContext

	mu            sync.Mutex
	made, sent    int
	streams       []string
	withConsumers []string
	messages      []nats.RawStreamMsg
}

// create makes a stream of one replica and one of three, each with a durable consumer and a message.
func (w *writer) create() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.made++
	for _, replicas := range []int{1, 3} {
		name := fmt.Sprintf("s%d-r%d", w.made, replicas)
		if _, err := w.jetStream.AddStream(&nats.StreamConfig{Name: name, Replicas: replicas}); err != nil {
			continue
		}
		w.streams = append(w.streams, name)
		if _, err := w.jetStream.AddConsumer(name, &nats.ConsumerConfig{Durable: "reader", AckPolicy: nats.AckExplicitPolicy}); err == nil {
			w.withConsumers = append(w.withConsumers, name)
		}
		w.publish(name)
	}
}

func (w *writer) publish(stream string) {
	w.sent++
	data := fmt.Append(nil, w.sent)
	if ack, err := w.jetStream.Publish(stream, data); err == nil {
		w.messages = append(w.messages, nats.RawStreamMsg{Subject: stream, Sequence: ack.Sequence, Data: data})
	}
}

// start publishes to each stream in turn, and makes more of them, until stop is called.
func (w *writer) start(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			if i%40 == 0 {
				w.create()
			}
			w.mu.Lock()
			if len(w.streams) > 0 {
				w.publish(w.streams[i%len(w.streams)])
			}
			w.mu.Unlock()
			time.Sleep(25 * time.Millisecond)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func (b *bus) requireKept(w *writer) {
	for _, sent := range w.messages {
		var stored *nats.RawStreamMsg
		b.Eventually(func() (err error) {
			if stored, err = w.jetStream.GetMsg(sent.Subject, sent.Sequence); err != nil {
				return fmt.Errorf("message %d of %s: %w", sent.Sequence, sent.Subject, err)
			}
			return nil
		})
		require.Equal(b.T, sent.Data, stored.Data, "message %d of %s", sent.Sequence, sent.Subject)
	}
	for _, stream := range w.withConsumers {
		b.Eventually(func() error { return errorOf(w.jetStream.ConsumerInfo(stream, "reader")) })
	}
}

func TestSlowStreamsThatAreMadeDuringAScaleDownAreKept(t *testing.T) {
	b := newBus(t, "replicas: 4")
	w, late := &writer{}, make(chan int, 1)
	// The last moment is after the operator has found the server empty. The operator never learns of the removal.
	interceptors.Store(b.Namespace, operator.Outside(func(ctx context.Context, call operator.Call, do func(context.Context) error) error {
		if call.Operation != "remove-peer" || len(late) > 0 {
			return do(ctx)
		}
		for range 3 {
			w.create()
		}
		page, err := b.servers.Server(3).Jsz(nil)
		if err != nil {
			return err
		}
		late <- page.Streams
		return errors.Join(do(ctx), errors.New("the answer is lost"))
	}))
	w.jetStream = b.run().jetStream()
	b.Eventually(func() error {
		w.create()
		if page, err := b.servers.Server(3).Jsz(nil); err != nil || page.Streams < 2 {
			return errors.Join(err, errors.New("the last server has too few streams to move"))
		}
		return nil
	})
	staying, before := strings.Fields(b.podUIDs())[:3], len(w.streams)
	stop := w.start(t)

	b.servers.Deafen(3)
	b.patch(b.nats, "replicas: 3")
	b.WaitReason(b.nats, corev1beta1.ReasonScalingDown, "opni-nats-3 hands over its streams once it has loaded")
	b.operator.Stop()
	b.servers.Deafen()
	b.operator = suite.Start(b.User, operatortest.Launch{})
	b.WaitReady(b.nats)
	stop()

	require.Len(t, late, 1)
	assert.Zero(t, <-late, "streams on the server as it was removed")
	assert.Equal(t, staying, strings.Fields(b.podUIDs()))
	assert.Greater(t, len(w.streams), before+6, "streams can be made all the while")
	b.requireKept(w)
	b.operator.RequireRest()
	t.Logf("%d streams and %d acknowledged messages are kept", len(w.streams), len(w.messages))
}

func TestServersOfTheLastReleaseAreReplacedBeforeOneLeaves(t *testing.T) {
	b := newBus(t, "jetStream: {fileStorage: {size: 1Gi, pvc: {}}}")
	released := suite.StartReleased(b.User)
	b.WaitReady(b.nats)
	b.fill(nats.StreamConfig{Name: "one"})
	b.fill(nats.StreamConfig{Name: "two", Replicas: 2})
	released.Stop()
	b.patch(b.nats, "replicas: 2")
	b.run()
	assert.Len(t, strings.Fields(b.podUIDs()), 2)
	b.requireFull("one", "two")
}

func TestSlowAConsumerThatHoldsAMoveBackIsNamed(t *testing.T) {
	const consumers = 10
	b := newBus(t, "replicas: 4")
	var jetStream nats.JetStreamContext
	var once sync.Once
	made := make(chan error, consumers)
	// While the stream has four replicas, three in four new consumers get one on the leaving server.
	interceptors.Store(b.Namespace, operator.Outside(func(ctx context.Context, call operator.Call, do func(context.Context) error) error {
		err := do(ctx)
		if call.Operation == "move-stream" && err == nil {
			once.Do(func() {
				for i := range consumers {
					go func() {
						made <- errorOf(jetStream.AddConsumer("logs", &nats.ConsumerConfig{Durable: fmt.Sprint("late", i)}, nats.MaxWait(time.Minute)))
					}()
				}
			})
		}
		return err
	}))
	jetStream = b.run().jetStream()
	b.Eventually(func() error {
		_ = jetStream.DeleteStream("logs") // At first there is none.
		b.fill(nats.StreamConfig{Name: "logs", Replicas: 3})
		if page, err := b.servers.Server(3).Jsz(nil); err != nil || page.Streams == 0 {
			return errors.Join(err, errors.New("the stream is not on the last server"))
		}
		return nil
	})
	b.patch(b.nats, "replicas: 3")
	b.WaitReason(b.nats, corev1beta1.ReasonScalingDown, "still has the consumers logs/late")
	for range consumers {
		require.NoError(t, <-made)
	}
	b.requireFull("logs")

	for i := range consumers {
		b.Eventually(func() error {
			if err := jetStream.DeleteConsumer("logs", fmt.Sprint("late", i)); !errors.Is(err, nats.ErrConsumerNotFound) {
				return err
			}
			return nil
		})
	}
	b.WaitReady(b.nats)
	b.requireFull("logs")
}
