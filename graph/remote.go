package graph

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cudabuild/cudabuild/graph/internal/remote"
	"github.com/cudabuild/cudabuild/graph/internal/store"
)

// RemoteCacheOptions say where a RemoteCache is, and how to use it.
type RemoteCacheOptions struct {
	URL           *url.URL       // the parent of ac/ and cas/; required, and a user or password in it is not sent
	Authorization string         // the value of that header, if any
	Roots         *x509.CertPool // nil means the system's
	ReadOnly      bool           // nothing is uploaded
	// Timeout ends a request that makes no progress, and the other limits on waiting are multiples of it. 0 means 5 s.
	Timeout time.Duration
	Warn    func(error) // is told of the first fault, on any goroutine; may be nil
}

// A RemoteCache is a server in Bazel's HTTP layout, through which the caches of many machines share their results.
// No fault of it fails a step. It is safe for concurrent use.
type RemoteCache struct {
	options RemoteCacheOptions
	client  *remote.Client
	warning sync.Once
	memory  *semaphore.Weighted // for the outputs that are being downloaded

	all, writes pause

	lifetime  context.Context
	end       context.CancelFunc
	uploaders *semaphore.Weighted
	uploads   sync.WaitGroup
}

const (
	parallelLookups  = 32
	parallelUploads  = 16
	downloadMemory   = 256 << 20
	timeoutsToWait   = 2 // for look-ups in one build, beyond the time that they save
	timeoutsToUpload = 4 // in Close
)

// NewRemoteCache opens no connection yet. Uploads go on in the background until the context ends, or until Close.
func NewRemoteCache(ctx context.Context, o RemoteCacheOptions) (*RemoteCache, error) {
	if o.URL == nil {
		return nil, errors.New("the options name no server")
	}
	o.Timeout = cmp.Or(o.Timeout, 5*time.Second)
	r := &RemoteCache{
		options: o, client: remote.NewClient(o.URL, o.Authorization, o.Roots, o.Timeout),
		memory: semaphore.NewWeighted(downloadMemory), uploaders: semaphore.NewWeighted(parallelUploads),
	}
	r.lifetime, r.end = context.WithCancel(ctx)
	return r, nil
}

// Check asks the server for an entry, and returns why builds could not read from it.
func (r *RemoteCache) Check(ctx context.Context) error {
	if _, err := r.client.GetIndex(ctx, Digest{}); !errors.Is(err, remote.ErrMissing) {
		return err
	}
	return nil
}

// Close waits a bounded time for the uploads, and gives up the rest. No build may be using the RemoteCache.
func (r *RemoteCache) Close() {
	limit := timeoutsToUpload * r.options.Timeout
	timer := time.AfterFunc(limit, func() {
		r.warn(fmt.Errorf("uploads were given up %v after the build", limit))
		r.end()
	})
	r.uploads.Wait()
	timer.Stop()
	r.end()
	r.client.Close()
	r.warning.Do(func() {}) // waits for one that is being given
}

func (r *RemoteCache) warn(err error) {
	if r.options.Warn != nil {
		r.warning.Do(func() { r.options.Warn(err) })
	}
}

// A pause spares a server that has failed, and those who would wait for it, and yet lets a long build find it again.
type pause struct{ until atomic.Pointer[time.Time] }

func (p *pause) begin() { p.until.Store(new(time.Now().Add(time.Minute))) }

func (p *pause) lasts() bool {
	until := p.until.Load()
	return until != nil && time.Now().Before(*until)
}

// fault warns of an error, and begins the pause unless the error concerns one entry only.
func (r *RemoteCache) fault(ctx context.Context, err error, p *pause) {
	if err == nil || ctx.Err() != nil || errors.Is(err, remote.ErrMissing) {
		return
	}
	if !errors.Is(err, remote.ErrDamaged) && !errors.Is(err, remote.ErrTooLarge) {
		p.begin()
	}
	r.warn(err)
}

// offer uploads an entry of the local store in the background. Unless it was just made, the server's own is kept.
// One that was just made is the repair of whatever the server has in its place.
func (r *RemoteCache) offer(c *Cache, key Digest, id store.ID, justMade bool) {
	if r.options.ReadOnly {
		return
	}
	r.uploads.Go(func() {
		if r.uploaders.Acquire(r.lifetime, 1) != nil {
			return
		}
		defer r.uploaders.Release(1)
		if r.all.lasts() || r.writes.lasts() {
			return
		}
		if entry, ok := c.entry(key, id); ok {
			if err := r.upload(r.lifetime, c.store, entry, justMade); err != nil {
				r.fault(r.lifetime, fmt.Errorf("an upload failed: %w", err), &r.writes)
			}
		}
	})
}

// upload sends the index last, so that it names nothing that is not there.
func (r *RemoteCache) upload(ctx context.Context, local *store.Store, entry *cacheEntry, replace bool) error {
	record := &remote.Record{
		Key: entry.Key, Paths: entry.Paths, Digests: entry.Digests, Messages: entry.Messages, Duration: entry.Duration, Memory: entry.Memory,
	}
	if !record.Fits() {
		return nil
	}
	if !replace {
		name := record.Name()
		if index, err := r.indexToExtend(ctx, entry.Key); err != nil || slices.ContainsFunc(index, func(l remote.Listed) bool { return l.Name == name }) {
			return err
		}
	}
	for _, output := range entry.Outputs {
		packed, ok := local.GetPacked(output.Blob)
		if !ok {
			return nil // it was trimmed meanwhile
		}
		blob, err := r.client.Put(ctx, packed)
		if err != nil {
			return err
		}
		record.Outputs = append(record.Outputs, remote.Output{Packed: blob, Content: output.Blob, Executable: output.Executable})
	}
	listed, err := r.client.PutRecord(ctx, record)
	if err != nil {
		return err
	}
	index, err := r.indexToExtend(ctx, entry.Key) // as late as can be, since what others add from here on is lost
	if err != nil {
		return err
	}
	return r.client.PutIndex(ctx, entry.Key, index.With(listed))
}

func (r *RemoteCache) indexToExtend(ctx context.Context, key Digest) (remote.Index, error) {
	index, err := r.client.GetIndex(ctx, key)
	if errors.Is(err, remote.ErrMissing) || errors.Is(err, remote.ErrDamaged) {
		return nil, nil
	}
	return index, err
}
