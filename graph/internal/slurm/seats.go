package slurm

import (
	"context"
	"slices"
	"sync"
)

// A Node is the allocation's part of one machine.
type Node struct {
	Name       string
	processors int
	memory     Megabytes // zero if the cluster does not count it

	usedProcessors int
	usedMemory     Megabytes
	agreed         sync.Map // the facts that hold there as they do here
}

// A Seat is one processor of a node, and some of its memory.
type Seat struct {
	*Node
	Memory     Megabytes
	allocation *Allocation
}

// A claim waits for a seat. It gets nil if no node is left.
type claim struct {
	memory Megabytes
	seat   chan *Seat
}

// Processors returns the number of seats.
func (a *Allocation) Processors() (count int) {
	a.update(func() {
		for _, n := range a.nodes {
			count += n.processors
		}
	})
	return count
}

// Take waits for a seat with some memory, or with the most that a node has. It returns nil if the context ends or no
// node is left.
func (a *Allocation) Take(ctx context.Context, memory Megabytes) *Seat {
	c := &claim{memory, make(chan *Seat, 1)}
	a.update(func() { a.waiting = append(a.waiting, c) })
	defer context.AfterFunc(ctx, func() {
		a.update(func() {
			if at := slices.Index(a.waiting, c); at >= 0 {
				a.waiting = slices.Delete(a.waiting, at, at+1)
				c.seat <- nil
			}
		})
	})()
	return <-c.seat
}

// Leave gives a seat back.
func (s *Seat) Leave() {
	s.allocation.update(func() { s.usedProcessors, s.usedMemory = s.usedProcessors-1, s.usedMemory-s.Memory })
}

// Drop gives out no more seats of a node, and releases the allocation with its last one.
func (a *Allocation) Drop(node *Node) {
	a.update(func() { a.nodes = slices.DeleteFunc(a.nodes, func(n *Node) bool { return n == node }) })
	if a.Processors() == 0 {
		a.Close()
	}
}

// update makes a change, and serves the claims in their order, so that a large one never starves.
func (a *Allocation) update(change func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for change(); len(a.waiting) > 0; a.waiting = a.waiting[1:] {
		seat := a.seatFor(a.waiting[0].memory)
		if seat == nil && len(a.nodes) > 0 {
			return
		}
		a.waiting[0].seat <- seat
	}
}

// seatFor chooses the node with the most idle processors.
func (a *Allocation) seatFor(memory Megabytes) *Seat {
	var most Megabytes
	for _, n := range a.nodes {
		most = max(most, n.memory)
	}
	memory = min(memory, most)
	var best *Node
	mostIdle := 0
	for _, n := range a.nodes {
		if idle := n.processors - n.usedProcessors; idle > mostIdle && n.usedMemory+memory <= n.memory {
			best, mostIdle = n, idle
		}
	}
	if best == nil {
		return nil
	}
	best.usedProcessors, best.usedMemory = best.usedProcessors+1, best.usedMemory+memory
	return &Seat{best, memory, a}
}
