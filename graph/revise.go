package graph

import (
	"context"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/cudabuild/cudabuild/internal/files"
)

// revise starts the build over with the caller's latest graph. A step that is running goes on if the change does not
// touch it. Either way its new job waits for it, and is judged afterwards.
func (b *build) revise(ctx context.Context) {
	g, goals := b.Revise()
	if g == nil {
		return
	}
	nodes, err := g.closure(goals)
	if err != nil {
		b.log.Error("a revision was ignored", zap.Error(err))
		return
	}
	b.total, b.ahead = b.done, 0
	for j := range b.active {
		if b.poolOf(j).withdraw(j.ticket) {
			j.cancel()
			delete(b.active, j)
		} else if j.counted {
			b.total, b.ahead = b.total+1, b.ahead+j.expected.Time
		}
	}
	b.began.Store(files.Now().UnixNano())
	b.overtaken.Store(false)
	b.examine(nodes)
	b.predict(g, nodes)
	b.prioritize(g)

	named := make(map[string]*job, len(b.jobs))
	for _, j := range b.jobs {
		named[j.Name] = j
	}
	for running := range b.active {
		next := named[running.Name]
		running.dependents, running.successor = nil, next
		if next != nil {
			next.waitingFor++
			b.count(next, false)
		}
		if next == nil || next.signature != running.signature || b.dueProducer(next) != nil ||
			b.changedSince(running.Name, running.started.Load()) {
			running.cancel()
			running.outdated = true
		}
	}
	b.failed, b.stopped = false, &atomic.Bool{}
	b.judgeFirst(ctx)
}
