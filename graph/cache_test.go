package graph

import "testing"

func TestCachesNeedAPlace(t *testing.T) {
	if _, err := NewCache(CacheOptions{}); err == nil {
		t.Error("a cache with no folder was accepted")
	}
	if _, err := NewRemoteCache(t.Context(), RemoteCacheOptions{}); err == nil {
		t.Error("a remote cache with no server was accepted")
	}
}

func TestCacheLimit(t *testing.T) {
	c := newCacheServer(t).checkout(t, 1, "1")
	c.expect(0, "")
	for _, want := range []struct {
		limit   int64
		entries int
	}{{0, 1}, {1 << 20, 1}, {-1, 0}} {
		cache, err := NewCache(CacheOptions{Dir: c.path("cache"), Limit: want.limit})
		c.must(err)
		if stats, err := cache.Trim(); err != nil || stats.Entries != want.entries {
			t.Errorf("%+v: got %+v and %v", want, stats, err)
		}
	}
}
