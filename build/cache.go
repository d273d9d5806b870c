package build

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cudabuild/cudabuild/graph"
)

const defaultCacheSize = "10GB"

// cacheOptions describe the user's cache of compiled objects.
func (p *Project) cacheOptions() (graph.CacheOptions, error) {
	text := cmp.Or(p.getenv("CUDABUILD_CACHE_SIZE"), defaultCacheSize)
	limit, err := humanize.ParseBytes(text)
	if err != nil || limit > math.MaxInt64 {
		return graph.CacheOptions{}, usage(fmt.Sprintf("CUDABUILD_CACHE_SIZE is %q, which is no size", text), "write it like 500MB or 20G")
	}
	return graph.CacheOptions{Dir: filepath.Join(p.cacheDir(p.Dir()), "objects"), Limit: int64(limit)}, nil
}

// buildCache returns the cache for a build, with the remote cache behind it. Pass it to settle afterwards.
func (p *Project) buildCache(ctx context.Context) (*graph.Cache, error) {
	o, err := p.cacheOptions()
	if err != nil {
		return nil, err
	}
	if p.watchID == "" || p.remote.server == nil {
		if p.remote.server, err = p.openRemote(ctx); err != nil {
			return nil, err
		}
	}
	o.Remote = p.remote.server
	return graph.NewCache(o), nil
}

func (p *Project) settle(cache *graph.Cache) {
	if cache == nil {
		return
	}
	if p.watchID == "" && p.remote.server != nil {
		slow := time.AfterFunc(2*time.Second, func() { p.note("waiting for uploads to finish") })
		p.remote.server.Close() // first, since trimming could remove what is still to be sent
		slow.Stop()
	}
	if err := cache.Settle(); err != nil {
		p.note("the cache could not be written, which only costs time: " + err.Error())
	}
}

// CacheStats describe the cache of compiled objects.
type CacheStats struct {
	Dir          string
	Bytes, Limit int64
	Entries      int
	Hits, Misses int64 // since it was last cleared
}

// MeasureCache returns the state of the cache. Like TrimCache and ClearCache, it needs no manifest.
func MeasureCache(o Options) (CacheStats, error) { return withCache(o, (*graph.Cache).Stats) }

// TrimCache removes what was used longest ago, until the cache is within its limit. Builds do so too.
func TrimCache(o Options) (CacheStats, error) { return withCache(o, (*graph.Cache).Trim) }

// ClearCache empties the cache. Installed toolkits stay.
func ClearCache(o Options) (CacheStats, error) { return withCache(o, (*graph.Cache).Clear) }

func withCache(o Options, do func(*graph.Cache) (graph.CacheStats, error)) (CacheStats, error) {
	p, _, _ := loadIfAny(o)
	options, err := p.cacheOptions()
	if err != nil {
		return CacheStats{}, err
	}
	s, err := do(graph.NewCache(options))
	return CacheStats{Dir: options.Dir, Bytes: s.Bytes, Limit: options.Limit, Entries: s.Entries, Hits: s.Hits, Misses: s.Misses}, err
}
