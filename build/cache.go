package build

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/cudabuild/cudabuild/graph"
)

const defaultCacheSize = "10GB"

// cache returns the user's cache of compiled objects.
func (p *Project) cache() (*graph.Cache, graph.CacheOptions, error) {
	text := cmp.Or(p.getenv("CUDABUILD_CACHE_SIZE"), defaultCacheSize)
	limit, err := humanize.ParseBytes(text)
	if err != nil || limit > math.MaxInt64 {
		return nil, graph.CacheOptions{}, usage(fmt.Sprintf("CUDABUILD_CACHE_SIZE is %q, which is no size", text), "write it like 500MB or 20G")
	}
	o := graph.CacheOptions{Dir: filepath.Join(p.cacheDir(p.Dir()), "objects"), Limit: int64(limit)}
	return graph.NewCache(o), o, nil
}

// buildCache is cache with the remote cache behind it.
func (p *Project) buildCache(_ context.Context) (*graph.Cache, error) {
	cache, _, err := p.cache()
	return cache, err
}

func (p *Project) settle(cache *graph.Cache) {
	if cache == nil {
		return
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
	cache, options, err := p.cache()
	if err != nil {
		return CacheStats{}, err
	}
	s, err := do(cache)
	return CacheStats{Dir: options.Dir, Bytes: s.Bytes, Limit: options.Limit, Entries: s.Entries, Hits: s.Hits, Misses: s.Misses}, err
}
