package graph

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cudabuild/cudabuild/graph/internal/remote"
	"github.com/cudabuild/cudabuild/graph/internal/store"
)

// lookups are one build's questions to the remote cache. They begin when a step is due, need no job slot, and only
// fill the local cache, from which the step takes its outputs as ever.
type lookups struct {
	*RemoteCache
	build    *build
	wanted   context.Context // ends with the build, or with its patience
	abandon  context.CancelFunc
	turns    *semaphore.Weighted
	running  sync.WaitGroup
	patience patience
	byKey    sync.Map // Digest to *lookup
	safe     sync.Map // path to bool
}

type lookup struct {
	begin sync.Once
	done  chan struct{}
	found atomic.Bool
}

// beginLookups returns the function that ends them. The stages of a step stay local: the whole is worth one request.
func (b *build) beginLookups(ctx context.Context) (end func()) {
	if b.Cache == nil || b.Cache.remote == nil || b.parent != nil {
		return func() {}
	}
	l := &lookups{RemoteCache: b.Cache.remote, build: b, turns: semaphore.NewWeighted(parallelLookups)}
	l.wanted, l.abandon = context.WithCancel(ctx)
	l.patience.left = timeoutsToWait * l.options.Timeout
	l.patience.exhausted = func() {
		l.fault(l.wanted, errors.New("waiting for it took longer than it saved"), &l.all)
		l.abandon()
	}
	b.lookups = l
	return func() {
		l.abandon()
		l.running.Wait()
	}
}

// lookUpAhead asks for the result of a step that is due, unless the local cache has it.
func (b *build) lookUpAhead(ctx context.Context, step *Step) {
	l := b.lookups
	if _, cacheable := step.Action.(Cacheable); l == nil || !cacheable {
		return
	}
	l.running.Go(func() {
		if l.turns.Acquire(ctx, 1) != nil {
			return
		}
		defer l.turns.Release(1)
		inputs, err := b.lookAtAll(step.Inputs)
		key, ok := cacheKeyOf(step, inputs)
		if err != nil || !ok {
			return
		}
		for range b.Cache.holding(key, len(step.Outputs), b.confirms) {
			return // there is one
		}
		<-l.start(key, len(step.Outputs)).done
	})
}

// start returns the one look-up of a key.
func (l *lookups) start(key Digest, outputs int) *lookup {
	known, _ := l.byKey.LoadOrStore(key, &lookup{done: make(chan struct{})})
	one := known.(*lookup)
	one.begin.Do(func() {
		l.running.Go(func() {
			defer close(one.done)
			l.fault(l.wanted, l.fetch(key, outputs, one), &l.all)
		})
	})
	return one
}

// await reports whether the server had a result for the key, which is then in the local cache.
func (l *lookups) await(ctx context.Context, key Digest, outputs int) bool {
	one := l.start(key, outputs)
	defer l.patience.spend()()
	select {
	case <-one.done:
		return one.found.Load()
	case <-ctx.Done():
	case <-l.wanted.Done():
	}
	return false
}

func (l *lookups) fetched(key Digest) bool {
	one, ok := l.byKey.Load(key)
	return ok && one.(*lookup).found.Load()
}

func (l *lookups) fetch(key Digest, outputs int, one *lookup) error {
	if l.all.lasts() {
		return nil
	}
	index, err := l.client.GetIndex(l.wanted, key)
	if err != nil {
		return err
	}
	// The latest is the likeliest. If it does not hold, the others cost one more round trip together.
	for _, part := range []remote.Index{index[:1], index[1:]} {
		for _, record := range l.records(key, part) {
			if record != nil && len(record.Outputs) != outputs {
				l.warn(remote.ErrDamaged)
			} else if record != nil && l.holds(record) {
				return l.download(record, one)
			}
		}
	}
	return nil
}

// records has nil for those that could not be had.
func (l *lookups) records(key Digest, index remote.Index) []*remote.Record {
	records := make([]*remote.Record, len(index))
	var requests sync.WaitGroup
	for i, listed := range index {
		requests.Go(func() {
			if !l.all.lasts() {
				var err error
				records[i], err = l.client.GetRecord(l.wanted, key, listed.Blob)
				l.fault(l.wanted, err, &l.all)
			}
		})
	}
	requests.Wait()
	return records
}

func (l *lookups) holds(record *remote.Record) bool {
	return !slices.ContainsFunc(findingsOf(record.Paths, record.Digests), func(f finding) bool {
		safe, known := l.safe.Load(f.path)
		if !known {
			safe = remote.SafeToExamine(l.build.abs(f.path), l.build.dir)
			l.safe.Store(f.path, safe)
		}
		return l.wanted.Err() != nil || !safe.(bool) || !l.build.confirms(f)
	})
}

func (l *lookups) download(record *remote.Record, one *lookup) error {
	const mostCredit = 5 * time.Minute
	l.patience.earn(min(record.Duration, mostCredit))
	entry := cacheEntry{Paths: record.Paths, Digests: record.Digests, Messages: record.Messages, Duration: record.Duration, Memory: record.Memory}
	for _, output := range record.Outputs {
		if stored, err := l.downloadOutput(output); !stored {
			l.patience.earn(-min(record.Duration, mostCredit))
			return err
		}
		entry.Outputs = append(entry.Outputs, cachedOutput{output.Content, output.Executable})
	}
	one.found.Store(true) // before a step can see the entry
	_, err := l.build.Cache.add(record.Key, entry)
	l.build.Cache.fail(err)
	return nil
}

// downloadOutput returns only the server's errors.
func (l *lookups) downloadOutput(output remote.Output) (stored bool, err error) {
	weight := min(output.Packed.Size, downloadMemory)
	if err := l.memory.Acquire(l.wanted, weight); err != nil {
		return false, err
	}
	defer l.memory.Release(weight)
	packed, err := l.client.Get(l.wanted, output.Packed)
	if err != nil {
		return false, err
	}
	if err = l.build.Cache.store.PutPacked(output.Content, packed); errors.Is(err, store.ErrMismatch) {
		return false, remote.ErrDamaged
	}
	l.build.Cache.fail(err)
	return err == nil, nil
}
